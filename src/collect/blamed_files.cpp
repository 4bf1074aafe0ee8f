#include "collect/blamed_files.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "collect/dependencies.hpp"
#include "collect/inspect.hpp"
#include "knowledge/libraries.hpp"
#include "knowledge/products.hpp"
#include "knowledge/releases.hpp"
#include "knowledge/statuses.hpp"

namespace cuwhy {
namespace {

Inspection inspect_one(const Host& host, const std::string& path, const std::string& library_path) {
  Inspection inspection;
  inspect_files(host, {path}, library_path, {}, inspection);
  return inspection;
}

// Gives the failure that the loader would report first.
std::optional<Failure> predict_load_failure(const Inspection& inspection) {
  for (const Binary& binary : inspection.binaries) {
    for (const Dependency& dependency : binary.dependencies) {
      std::string message;
      if (dependency.path.empty() && !dependency.is_opened_later) {
        message = dependency.name + (binary.format == "PE" ? ": was not found" : ": cannot open shared object file");
      } else if (!dependency.missing_symbols.empty()) {
        message = binary.path + ": undefined symbol: " + dependency.missing_symbols.front();
      }
      if (message.empty()) continue;
      Failure failure = load_failure(dependency.name, message);
      failure.stack = {{.module = binary.path}};
      return failure;
    }
  }
  return std::nullopt;
}

void find_loader_failure(const Host& host, Run& run) {
  const std::string library_path = variable(run.environment, "LD_LIBRARY_PATH").value_or("");
  std::optional<Failure> failure = predict_load_failure(inspect_one(host, run.program, library_path));
  if (!failure) return;
  failure->environment = run.environment;
  failure->first_seconds = failure->last_seconds = run.seconds;
  // With lazy binding, a missing symbol ends a program that has already run for a while.
  auto process = std::ranges::find(run.processes, run.pid, &Process::pid);
  if (process == run.processes.end())
    process = run.processes.insert(process, {.pid = run.pid, .executable = run.program, .library_path = library_path});
  process->failures.push_back(std::move(*failure));
  run.not_recorded.clear();
}

// A program that finds no driver loads no DLL of CUDA's, or ends before it is seen to.
void find_unseen_cuda_user(const Host& host, Run& run) {
  const auto uses_cuda = [](const Binary& binary) {
    return binary.has_runtime || !binary.code.empty() || !binary.product.empty() ||
           std::ranges::any_of(binary.dependencies, is_cuda_driver, &Dependency::name);
  };
  if (std::ranges::any_of(inspect_one(host, run.program, "").binaries, uses_cuda))
    run.processes.push_back({.pid = run.pid, .executable = run.program});
}

// A runtime that finds the driver too old returns this status to the program, and calls the driver no more.
void find_outdated_driver(const Host& host, const Run& run, Process& process) {
  if (process.called_init || process.driver_cuda == 0 || process.init_stack.empty()) return;
  const Result<Bytes> asker = host.open_file(process.init_stack.front().module);
  const int runtime = asker ? read_binary(process.init_stack.front().module, *asker).binary.runtime : 0;
  if (cuda_needed_by_runtime(runtime) <= process.driver_cuda) return;
  const double seconds = process.exit_seconds.value_or(run.seconds);
  process.failures.insert(process.failures.begin(), {.kind = CallFailure{status::insufficient_driver},
                                                     .call = "cuDriverGetVersion",
                                                     .stack = process.init_stack,
                                                     .last_seconds = seconds,
                                                     .environment = run.environment});
}

// A binding for another language also looks up every function in one go, and its queries succeed.
void drop_queries_of_no_runtime(const Host& host, Process& process) {
  std::erase_if(process.failures, [&host](const Failure& failure) {
    if (!failure.is<CallFailure>() || failure.as<CallFailure>()->owner.empty() || failure.stack.empty()) return false;
    const std::string& asker = failure.stack.front().module;
    const Result<Bytes> file = host.open_file(asker);
    return !is_runtime_library(asker) && !(file && read_binary(asker, *file).binary.has_runtime);
  });
}

// The loader names either the library that it could not find, or the file with the undefined symbol.
Inspection inspect_failed_load(const Host& host, const Process& process, const Failure& failure,
                               const std::string& caller) {
  const std::string culprit(before(failure.text(), ": "));
  if (failure.call.empty()) return inspect_one(host, process.executable, process.library_path);
  if (contains(failure.subject(), "/") && host.exists(failure.subject()))
    return inspect_one(host, failure.subject(), process.library_path);
  if (contains(culprit, "/") && host.exists(culprit)) return inspect_one(host, culprit, process.library_path);

  Dependency wanted{.name = culprit};
  for (const std::string_view folder : split(process.library_path, ":")) {
    if (!folder.empty()) wanted.searched.emplace_back(folder);
  }
  wanted.elsewhere = find_library_elsewhere(host, culprit, caller, wanted.searched);
  return {.binaries = {{.path = culprit != failure.subject() ? failure.subject() : caller, .dependencies = {wanted}}}};
}

}  // namespace

void find_silent_failures(const Host& host, Run& run) {
  constexpr auto dll_not_found = static_cast<int>(0xC0000135);
  constexpr auto entry_point_not_found = static_cast<int>(0xC0000139);
  if (one_of(run.exit_code.value_or(0), {127, dll_not_found, entry_point_not_found})) find_loader_failure(host, run);
  if (run.from_outside && run.failed() && run.processes.empty()) find_unseen_cuda_user(host, run);
  for (Process& process : run.processes) {
    find_outdated_driver(host, run, process);
    drop_queries_of_no_runtime(host, process);
  }
}

void inspect_blamed_files(const Host& host, const Process& process, const Failure& failure, const std::string& caller,
                          Facts& facts) {
  const std::string module = caller.empty() ? process.executable : caller;
  if (failure.is<LoadFailure>()) {
    if (!is_cuda_driver(failure.subject())) facts.inspection = inspect_failed_load(host, process, failure, module);
    return;
  }
  Inspection& inspection = facts.inspection.emplace(inspect_one(host, module, process.library_path));
  if (failure.device && process.driver_cuda != 0) {
    inspection.gpus = {{failure.device->capability, failure.device->name}};
  } else if (process.started || failure.is<Wait>()) {
    Environment settings = failure.environment;
    settings["LD_LIBRARY_PATH"] = process.library_path;
    target_this_machine(host, settings, inspection);
  }
  if (!inspection.driver && process.driver_cuda != 0)
    apply_jit_settings(failure.environment, inspection.driver.emplace(TargetDriver{.cuda = process.driver_cuda}));
}

}  // namespace cuwhy

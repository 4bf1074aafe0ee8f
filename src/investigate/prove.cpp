#include "investigate/prove.hpp"

#include <fmt/format.h>

#include <random>

#include "base/path.hpp"
#include "collect/core_dump.hpp"
#include "collect/source_lines.hpp"
#include "diagnose/diagnose.hpp"
#include "finding/shell_wording.hpp"
#include "host/output.hpp"
#include "knowledge/calls.hpp"
#include "knowledge/statuses.hpp"

namespace cuwhy {
namespace {

// Gives nothing for an action that would reach beyond the child.
std::optional<LaunchOptions> launch_with(const Host& host, const Action& action) {
  LaunchOptions launch;
  if (const auto* set = std::get_if<SetVariable>(&action)) {
    launch.variables[set->name] = set->value;
  } else if (const auto* unset = std::get_if<UnsetVariable>(&action)) {
    launch.variables[unset->name] = std::nullopt;
  } else if (const auto* prepend = std::get_if<PrependToPath>(&action)) {
    const std::string rest = variable(host.environment(), prepend->name).value_or("");
    launch.variables[prepend->name] = prepend->folder + (rest.empty() ? "" : (host.is_windows() ? ";" : ":") + rest);
  } else if (const auto* remove = std::get_if<RemoveFromPath>(&action)) {
    launch.variables[remove->name] = remove->remainder.empty() ? std::nullopt : std::optional(remove->remainder);
  } else if (std::holds_alternative<LiftAddressLimit>(action)) {
    launch.lift_address_limit = true;
  } else {
    return std::nullopt;
  }
  return launch;
}

class Prover {
 public:
  Prover(const Host& host, const RunRequest& request, RunListener& listener)
      : host_(host), request_(request), listener_(listener) {}

  // A flaky program passes by luck, so a fix must pass three times, between runs that fail without it.
  void try_change(const LaunchOptions& change, Cause cause, Trial& trial) {
    for (int round = 0; round < Trial::passes_needed && trial.failures == 0 && !trial.passed_unchanged && !interrupted_;
         ++round) {
      if (round > 0) trial.passed_unchanged = passes(run_with({}, ""));
      const std::optional<Facts> changed = trial.passed_unchanged ? std::nullopt : run_with(change, trial.change);
      if (!changed) continue;
      ++(passes(changed) ? trial.passes : trial.failures);
      trial.failed_otherwise = trial.failures > 0 && is_rid_of(cause, *changed);
    }
  }

  void find_faulting_launch(const LaunchOptions& change, Trial& trial) {
    std::optional<Facts> facts = run_with(change, trial.change);
    if (!facts) return;
    symbolize_stacks(*facts->run);
    for (const Process& process : facts->run->processes) {
      const auto fault = std::ranges::find_if(process.failures, is_kernel_fault, &Failure::status);
      if (fault == process.failures.end() || !is_launch_call(fault->call)) continue;
      trial.kernel = fault->subject();
      trial.launch_stack = process.python_error ? process.python_error->stack : fault->stack;
    }
    if (trial.kernel.empty()) ++trial.failures;
  }

  // A core dump changes how the program ends, so only a rerun may ask for one. It leaves out all memory.
  std::optional<FaultSite> dump_faulting_kernel() {
    const std::string folder =
        join_path(variable(host_.environment(), "TMPDIR").value_or("/tmp"),
                  fmt::format("cuwhy-{:08x}{:08x}", std::random_device{}(), std::random_device{}()));
    if (host_.is_windows() || !make_folders(folder)) return std::nullopt;
    LaunchOptions launch;
    launch.variables = {
        {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1"},
        {"CUDA_COREDUMP_FILE", join_path(folder, "%p")},
        {"CUDA_COREDUMP_GENERATION_FLAGS",
         "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,skip_constbank_memory"}};
    run_with(launch, "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1");
    std::optional<FaultSite> site;
    for (const std::string& name : host_.list_folder(folder).value_or({})) {
      const Result<FaultSite> read = read_core_dump_file(host_, join_path(folder, name));
      if (read && !site && !read->kernel.empty()) site = *read;
      remove_file(join_path(folder, name));
    }
    remove_file(folder);
    return site;
  }

 private:
  // A run that falls back to the CPU exits 0, and is no pass.
  static bool passes(const std::optional<Facts>& facts) {
    return facts && !facts->run->failed() && !diagnose(*facts).has_problem();
  }

  // Without the machine's facts the same failure can get a vaguer name, so it counts as gone only if CUDA was used.
  static bool is_rid_of(Cause cause, const Facts& facts) {
    return std::ranges::count(diagnose(facts).findings, cause, &Finding::cause) == 0 &&
           std::ranges::any_of(facts.run->processes, [](const Process& process) { return process.contexts > 0; });
  }

  std::optional<Facts> run_with(LaunchOptions launch, const std::string& command) {
    if (interrupted_) return std::nullopt;
    listener_.on_trial(command);
    const CapturedOutput output;
    launch.capture = &output;
    auto result = run_once(host_, request_, listener_, launch);
    auto* outcome = std::get_if<RunOutcome>(&result);
    interrupted_ = outcome == nullptr || outcome->interrupted;
    return interrupted_ ? std::nullopt : std::optional(std::move(outcome->facts));
  }

  const Host& host_;
  const RunRequest& request_;
  RunListener& listener_;
  bool interrupted_ = false;
};

}  // namespace

void try_fixes(const Host& host, const RunRequest& request, RunListener& listener, Facts& facts) {
  Prover prover(host, request, listener);
  const Diagnosis diagnosis = diagnose(facts);
  for (const Finding& finding : diagnosis.findings) {
    if (finding.cause == Cause::KernelFault && std::ranges::count(finding.evidence, "line", &Evidence::label) == 0) {
      const std::optional<FaultSite> site = prover.dump_faulting_kernel();
      facts.trials.push_back({.change = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1", .site = site});
      if (site) continue;
    }
    for (const Fix& fix : finding.fixes) {
      const std::optional<LaunchOptions> change = launch_with(host, fix.action);
      Trial trial{command_for(fix.action, diagnosis.shell)};
      if (!change || finding.severity == Severity::Note ||
          std::ranges::count(facts.trials, trial.change, &Trial::change) > 0)
        continue;
      if (finding.cause == Cause::KernelFault) {
        prover.find_faulting_launch(*change, trial);
      } else {
        prover.try_change(*change, finding.cause, trial);
      }
      facts.trials.push_back(std::move(trial));
    }
  }
}

}  // namespace cuwhy

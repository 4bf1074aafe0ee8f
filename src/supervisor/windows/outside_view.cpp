// Watches without touching the program: the DLLs that its processes load, the driver's log, and who is in the driver.
#include "base/path.hpp"
#include "base/text.hpp"
#include "formats/driver_log.hpp"
#include "host/windows/inspection.hpp"
#include "knowledge/calls.hpp"
#include "knowledge/libraries.hpp"
#include "knowledge/products.hpp"
#include "supervisor/recording.hpp"
#include "symbols/windows/live_process.hpp"

namespace cuwhy {
namespace {

constexpr const char* log_variable = "CUDA_LOG_FILE";

// The driver's and the runtime's inner functions have no names.
std::string name_of_call(const Stack& stack) {
  const auto call = std::find_if(stack.rbegin(), stack.rend(), [](const Frame& frame) {
    return (is_cuda_driver(frame.module) && frame.function.starts_with("cu")) || is_runtime_function(frame.function);
  });
  return call != stack.rend() ? std::string(before(call->function, "_")) : "nvcuda.dll";
}

class OutsideView final : public Recording {
 public:
  explicit OutsideView(const Run& run)
      : run_(run), own_log_(variable(run.environment, log_variable).value_or("")), log_(own_log_) {}

  [[nodiscard]] Environment added_variables() const override {
    return own_log_.empty() ? Environment{{log_variable, log_.path()}} : Environment();
  }

  // A program that cannot start CUDA is gone within moments, so the looks come quickly at first.
  std::chrono::milliseconds catch_up(int program) override {
    const double age = monotonic_seconds() - run_.started_at;
    program_ = program;
    if (age >= next_tree_look_) {
      tree_ = process_tree(program);
      next_tree_look_ = age + std::min(age / 4, 1.0);
      for (const int pid : tree_) note_modules(pid);
    } else if (age < 1) {
      note_modules(program);
    }
    for (Failure& failure : read_driver_log(log_.take_new_text())) note_failure(std::move(failure), age);
    if (age >= next_stack_look_) {
      next_stack_look_ = age + std::min(age / 2, 2.0);
      look_for_calls();
    }
    return std::chrono::milliseconds(age < 1 ? 5 : 100);
  }

  void read_into(Run& run) const override {
    run.from_outside = true;
    run.processes = processes_;
    if (failures_.empty()) return;
    // The log names threads, which are gone by now.
    if (run.processes.empty()) run.processes.push_back({.pid = program_, .executable = run.program});
    run.processes.back().failures = failures_;
  }

  [[nodiscard]] std::vector<int> process_ids() const override {
    std::vector<int> pids = tree_;
    std::erase_if(pids, [this](int pid) { return std::ranges::count(processes_, pid, &Process::pid) == 0; });
    return pids;
  }

  [[nodiscard]] std::vector<CallInFlight> calls_in_flight() const override { return calls_; }

  void read_live_process(Process& process) const override {
    const auto known = std::ranges::find(processes_, process.pid, &Process::pid);
    if (known != processes_.end()) process = *known;
  }

 private:
  void note_modules(int pid) {
    constexpr std::size_t most_processes = 64;
    const std::vector<std::string> modules = loaded_modules(pid);
    if (std::ranges::none_of(modules, is_nvidia_library)) return;
    auto process = std::ranges::find(processes_, pid, &Process::pid);
    if (process == processes_.end() && processes_.size() == most_processes)
      process = processes_.erase(processes_.begin() + most_processes / 2, processes_.end());
    if (process == processes_.end()) process = processes_.insert(process, {.pid = pid, .executable = modules.front()});
    for (const std::string& module : modules) {
      if (module != modules.front() && !is_system_module(module)) add_once(process->libraries, module);
      if (!process->driver && is_cuda_driver(module)) process->driver.emplace().path = module;
    }
  }

  void note_failure(Failure failure, double age) {
    constexpr std::size_t most_failures = 48;
    if (is_routine_failure(failure.call, failure.status())) return;
    failure.environment = run_.environment;
    failure.first_seconds = failure.last_seconds = age;
    const auto same = std::ranges::find_if(failures_, [&failure](const Failure& other) {
      return other.call == failure.call && other.status() == failure.status();
    });
    if (same != failures_.end()) {
      failure.count += same->count;
      failure.first_seconds = same->first_seconds;
      *same = std::move(failure);
      return;
    }
    if (failures_.size() == most_failures) failures_.erase(failures_.begin() + most_failures / 2);
    failures_.push_back(std::move(failure));
  }

  // Kept until the process loads another DLL, because dbghelp reads symbol files while a thread is suspended.
  const LiveProcess& reader_of(int pid) {
    auto& [modules, reader] = readers_[pid];
    if (std::vector<std::string> current = loaded_modules(pid); !reader || current != modules) {
      modules = std::move(current);
      reader.emplace(pid);
    }
    return *reader;
  }

  void look_for_calls() {
    // The calls of a process that has ended stay, since Ctrl-C can end it in the middle of a wait.
    if (!process_exists(program_)) return;
    calls_.clear();
    std::erase_if(readers_, [](const auto& entry) { return !process_exists(entry.first); });
    for (const Process& process : processes_) {
      if (!process.driver || std::ranges::count(tree_, process.pid) == 0) continue;
      const LiveProcess& live = reader_of(process.pid);
      for (const int thread : threads_of(process.pid)) {
        const LiveProcess::Sample sample = live.sample(thread);
        if (sample.caller_state != 0)
          calls_.push_back({process.pid, thread, sample.caller_state, name_of_call(sample.stack)});
      }
    }
  }

  Run run_;
  std::string own_log_;
  GrowingFile log_;
  int program_ = 0;
  double next_tree_look_ = 0;
  double next_stack_look_ = 0.4;
  std::vector<int> tree_;
  std::vector<Process> processes_;
  std::vector<Failure> failures_;
  std::vector<CallInFlight> calls_;
  std::map<int, std::pair<std::vector<std::string>, std::optional<LiveProcess>>> readers_;
};

}  // namespace

Result<std::unique_ptr<Recording>> Recording::create(const Host& /*host*/, const Run& run,
                                                     const RecordingOptions& /*options*/) {
  return std::unique_ptr<Recording>(std::make_unique<OutsideView>(run));
}

}  // namespace cuwhy

#include <fmt/format.h>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "cli/graphs.hpp"
#include "cli/output.hpp"
#include "cli/rank_output.hpp"
#include "cli/verbs.hpp"
#include "collect/identity.hpp"
#include "diagnose/diagnose.hpp"
#include "investigate/investigate.hpp"
#include "investigate/prove.hpp"
#include "investigate/repeat.hpp"
#include "report/terminal.hpp"
#include "report/trace.hpp"

namespace cuwhy {
namespace {

// The paths are checked before the program starts, so that a long run is not wasted on a typing mistake.
Result<std::vector<std::string>> choose_report_paths(const RunOptions& options, const Identity& identity) {
  std::vector<std::string> paths;
  if (!options.report.empty()) paths.push_back(options.report);
  if (!options.report_folder.empty()) {
    const Result<std::string> path = report_path_in(options.report_folder, identity);
    if (!path) return path.error();
    paths.push_back(*path);
  }
  std::vector<std::string> outputs = paths;
  if (!options.trace.empty()) outputs.push_back(options.trace);
  if (!options.recording.graph_folder.empty()) {
    if (const Result<Done> made = make_folders(options.recording.graph_folder); !made) return made.error();
    outputs.push_back(join_path(options.recording.graph_folder, "graph.json"));
  }
  for (const std::string& path : outputs) {
    if (const Result<Done> writable = check_writable(path); !writable) return writable.error();
  }
  return paths;
}

class RunPrinter final : public RunListener {
 public:
  RunPrinter(const RunOptions& options, std::vector<std::string> report_paths)
      : options_(options), report_paths_(std::move(report_paths)) {}

  // Only the final save reports a failure to write.
  void on_draft(const Facts& facts) override {
    for (const std::string& path : report_paths_) {
      if (can_be_replaced(path)) static_cast<void>(save_report(path, diagnose(facts), facts));
    }
  }

  void on_early_finding(const Facts& facts, Diagnosis diagnosis) override {
    if (should_print_for_job(facts, options_.report_folder, diagnosis))
      print(Stream::Errors, render_terminal(diagnosis, layout_of(Stream::Errors), true) + "\n");
  }

  void on_recording_end(const Recording& recording) override {
    if (!options_.recording.graph_folder.empty())
      save_graphs(system_host(), recording, options_.recording.graph_folder);
  }

  void on_repeat(int done, int failed) override {
    const int total = options_.repeat;
    const std::string line = fmt::format("cuwhy: {} of {} runs, {} failed", done, total, failed);
    if (terminal_of(Stream::Errors).width > 0) {
      print(Stream::Errors, "\r\x1B[K" + (done < total ? line : ""));
    } else if (done < total && done % std::max(total / 10, 1) == 0) {
      print(Stream::Errors, line + "\n");
    }
  }

  void on_first_failure(int number, const CapturedOutput& output) override {
    if (terminal_of(Stream::Errors).width > 0) print(Stream::Errors, "\r\x1B[K");
    print_message(fmt::format("run {} is the first to fail; its output:", number));
    output.show();
  }

  void on_trial(const std::string& command) override {
    print_message(command.empty() ? "running it again as it was" : "trying " + code(command));
  }

 private:
  const RunOptions& options_;
  std::vector<std::string> report_paths_;
};

}  // namespace

int run_verb(const RunOptions& options) {
  const Host& host = system_host();
  if (host.is_windows() && (options.until_started || !options.trace.empty() || !options.recording.graph_folder.empty()))
    return print_message("--until-started, --trace and --graphs need recorded calls, which cuwhy has only on Linux",
                         exit_cannot_run);
  const Result<std::vector<std::string>> paths = choose_report_paths(options, read_identity(host));
  if (!paths) return print_message(paths.error().message, exit_cannot_run);

  RunRequest request = static_cast<const RunRequest&>(options);
  request.recording.trace = !options.trace.empty();
  request.is_saved = !paths->empty();
  request.writes_to_streams = !std::ranges::all_of(*paths, can_be_replaced) || !can_be_replaced(options.trace);
  RunPrinter printer(options, *paths);
  auto result = options.repeat > 0 ? run_repeatedly(host, request, printer) : run_once(host, request, printer);
  if (const auto* error = std::get_if<StartError>(&result)) return print_message(error->message, error->exit_code);
  auto& outcome = std::get<RunOutcome>(result);
  Facts& facts = outcome.facts;
  investigate_run(host, facts, [&] { printer.on_draft(facts); });
  if (options.prove && !outcome.interrupted) try_fixes(host, request, printer, facts);

  Diagnosis diagnosis = diagnose(facts);
  for (const std::string& path : *paths) {
    if (const Result<Done> saved = save_report(path, diagnosis, facts); !saved) print_message(saved.error().message);
  }
  const Result<Done> traced =
      options.trace.empty() ? Done{} : write_file_atomically(options.trace, render_trace(*facts.run, outcome.calls));
  if (!traced) print_message(traced.error().message);
  // Where the machine is all that could be examined, the notes about it are the whole answer.
  const bool brief = facts.run->not_recorded.empty() || !facts.run->failed();
  if (should_print_for_job(facts, options.report_folder, diagnosis))
    print(Stream::Errors, render_terminal(diagnosis, layout_of(Stream::Errors), brief));
  end_like(outcome.end);
}

}  // namespace cuwhy

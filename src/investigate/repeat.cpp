#include "investigate/repeat.hpp"

#include <fmt/format.h>

#include "collect/source_lines.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/series/digest.hpp"

namespace cuwhy {

std::variant<RunOutcome, StartError> run_repeatedly(const Host& host, const RunRequest& request,
                                                    RunListener& listener) {
  SeriesBuilder builder;
  builder.series().is_repeat = true;
  std::optional<RunOutcome> kept;
  int failed = 0;
  double last_end = 0;
  for (int number = 1; number <= request.repeat; ++number) {
    if (interrupted_within(number > 1 ? request.pause : 0) && kept) break;
    const CapturedOutput output;
    auto result = run_once(host, request, listener, {&output});
    if (std::holds_alternative<StartError>(result)) return result;
    auto& outcome = std::get<RunOutcome>(result);
    // The run that Ctrl-C cut short says nothing, unless it was stuck.
    if (outcome.interrupted && !outcome.facts.hang && kept) break;
    const Run& run = *outcome.facts.run;
    if (number > 1) outcome.facts.conditions.measures["seconds since the previous run"] = run.started_at - last_end;
    last_end = monotonic_seconds();
    if (run.failed()) symbolize_stacks(*outcome.facts.run);
    const bool run_failed = builder.add(fmt::format("run {}", number), outcome.facts, diagnose(outcome.facts)).failed;
    const bool was_interrupted = outcome.interrupted;
    if (run_failed && failed == 0) listener.on_first_failure(number, output);
    if (failed == 0) kept = std::move(outcome);
    failed += run_failed ? 1 : 0;
    listener.on_repeat(number, failed);
    if (was_interrupted) break;
  }
  listener.on_repeat(request.repeat, failed);
  kept->facts.series = std::move(builder.series());
  return std::move(*kept);
}

}  // namespace cuwhy

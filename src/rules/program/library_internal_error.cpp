#include <map>

#include "knowledge/releases.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"
#include "triage/attribution.hpp"
#include "triage/description.hpp"

namespace cuwhy::rules {
namespace {

void explain_tool_reports(const Symptom& symptom, Explanation& finding) {
  const Failure& first = *symptom.handled.front();
  const Quote quote = first.quote.value_or(Quote{});
  finding.add(quote_as_evidence("log", quote));
  std::vector<std::string> entries;
  for (const Failure* failure : symptom.handled) {
    const std::string function = entry_function(failure->stack, calling_module(failure->stack));
    if (!function.empty()) add_once(entries, code(short_function_name(function)));
  }
  if (!entries.empty()) finding.add("inside", listed(entries, 4));
  const auto printed = static_cast<int>(leading_integer(after(quote.text, "(error ")).value_or(first.status()));
  if (printed != first.status())
    finding.add("note", fmt::format("runtimes up to 10.0 call it {}; later ones call it {}", printed, first.status()));
  const int gpu = symptom.facts->log->capability;
  if (gpu_is_out_of_range(symptom) && toolkit_in(symptom) != 0 && toolkit_in(symptom) < first_cuda_for_gpu(gpu)) {
    finding.add("note", fmt::format("CUDA {} predates this GPU (sm_{}), which may be why the library has to fall back",
                                    cuda_text(toolkit_in(symptom)), gpu));
    finding.fix(fmt::format("use CUDA {} or newer, with libraries built for it", cuda_text(first_cuda_for_gpu(gpu))));
  }
  finding.fix("to hide such reports, run the tool with `--report-api-errors no`");
}

Verdict check_library_internal_error(const Symptom& symptom) {
  constexpr std::size_t most_rows = 6;
  if (!symptom.failure.is<HandledCalls>()) return {};
  std::uint64_t total = 0;
  std::vector<std::string> libraries;
  std::map<std::pair<std::string, std::string>, std::uint64_t> counts;
  for (const Failure* failure : symptom.handled) {
    const std::string library = file_name(calling_module(failure->stack));
    // A tool reports the library's own reading of the error as one more.
    if (failure->call == "cudaGetLastError" && symptom.handled.size() > 1) continue;
    const std::string call = public_call_name(*failure);
    std::string what = call.empty() ? "a call" : code(call);
    if (failure->status() != 0) what += ": " + status_label(failure->status(), call.starts_with("cuda"));
    total += failure->count;
    counts[{library, what}] += failure->count;
    add_once(libraries, library.empty() ? "a library" : code(library));
  }
  Explanation finding =
      likely(fmt::format("{} made {} and went on", listed(libraries, 3), counted(total, "failing call")));
  for (const auto& [key, count] : counts) {
    if (finding.evidence.size() < most_rows)
      finding.add("handled", fmt::format("{}, {}", key.second, counted(count, "time")), key.first);
  }
  if (symptom.is_quoted()) explain_tool_reports(symptom, finding);
  return finding;
}

}  // namespace

extern constinit const Rule library_internal_error{
    .page = {.cause = Cause::LibraryInternalError,
             .summary = "a library made calls that failed, and handled them",
             .explanation = "Libraries find out what a GPU can do by trying: they ask for a kernel, an attribute or a "
                            "block of memory, and fall back when refused. Tools such as compute-sanitizer print each "
                            "refusal as an error, though the program works.",
             .remedy = "None is needed. `compute-sanitizer --report-api-errors no` hides them."},
    .check = check_library_internal_error};

}  // namespace cuwhy::rules

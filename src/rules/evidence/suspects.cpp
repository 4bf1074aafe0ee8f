#include "rules/evidence/suspects.hpp"

#include "knowledge/calls.hpp"
#include "rules/rule.hpp"
#include "triage/attribution.hpp"

namespace cuwhy {
namespace {

std::string kernel_label(const std::string& name) {
  return name.empty() ? "a kernel without a known name" : code(short_function_name(name));
}

}  // namespace

Suspects find_suspects(const Symptom& symptom) {
  constexpr std::size_t most_named = 6;
  const Failure& failure = symptom.failure;
  if (symptom.setting("CUDA_LAUNCH_BLOCKING") == "1" && is_launch_call(failure.call) && !failure.subject().empty()) {
    return {"kernel " + kernel_label(failure.subject()),
            {{"kernel", "launches were blocking, so this one failed by itself", ""}},
            true};
  }
  for (const Trial& trial : symptom.facts->trials) {
    if (trial.kernel.empty()) continue;
    Suspects proven{"kernel " + kernel_label(trial.kernel),
                    {{"tried", "run again with blocking launches, this launch failed by itself", ""}},
                    true};
    if (std::optional<Evidence> place = locate("launched", trial.launch_stack))
      proven.evidence.push_back(std::move(*place));
    return proven;
  }
  if (symptom.mentions(Clue::Kernel))
    return {"kernel " + kernel_label(std::string(before(symptom.value_of(Clue::Kernel), "+0x"))), {}, true};
  const UnfinishedWork& work = symptom.process->unfinished;
  Suspects suspects{"a kernel",
                    {},
                    work.complete && work.kernels.size() == 1 && !work.includes_graph && !work.kernels.front().empty()};
  if (suspects.is_exact) {
    suspects.subject = "kernel " + kernel_label(work.kernels.front());
    suspects.evidence.push_back({"kernel", "it is the only one launched since the last good synchronisation", ""});
  } else if (!work.kernels.empty()) {
    suspects.evidence.push_back(
        {"kernel", "one of these, launched since the last good synchronisation, latest first:", ""});
    for (std::size_t index = 0; index < std::min(work.kernels.size(), most_named); ++index) {
      suspects.evidence.push_back({"", kernel_label(work.kernels[index]), ""});
    }
    if (work.kernels.size() > most_named || !work.complete) suspects.evidence.push_back({"", "or an earlier one", ""});
  }
  if (work.includes_graph) {
    std::vector<std::string> captured;
    std::ranges::transform(work.captured, std::back_inserter(captured), kernel_label);
    suspects.evidence.push_back(
        {"graph",
         "a graph was running" +
             (captured.empty() ? "" : "; the kernels last captured were " + listed(captured, most_named)),
         ""});
  }
  if (symptom.hang() == nullptr)
    suspects.evidence.push_back({"note", "such an error shows late: the call below only noticed it", ""});
  return suspects;
}

}  // namespace cuwhy

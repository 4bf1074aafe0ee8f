#include "rules/evidence/suspects.hpp"

#include <fmt/ranges.h>

#include "knowledge/calls.hpp"
#include "rules/rule.hpp"
#include "triage/attribution.hpp"

namespace cuwhy {
namespace {

using Launches = std::vector<const PendingLaunch*>;
constexpr std::size_t most_named = 12;

std::string kernel_label(const std::string& name) {
  return name.empty() ? "a kernel without a known name" : code(short_function_name(name));
}

std::string kernel_subject(const std::string& name) {
  return name.empty() ? "a kernel" : "kernel " + kernel_label(name);
}

template <typename Wanted>
Launches launches_where(const UnfinishedWork& work, Wanted wanted) {
  Launches found;
  for (const PendingLaunch& launch : work.launches) {
    if (wanted(launch)) found.push_back(&launch);
  }
  return found;
}

bool runs_kernel(const PendingLaunch& launch, const std::string& kernel) {
  return launch.kernel == kernel || std::ranges::count(launch.nodes, kernel) > 0;
}

void add_launch(const PendingLaunch& launch, bool is_late_error, std::vector<Evidence>& rows) {
  if (std::optional<Evidence> place = locate_with_callers("launched", launch.stack)) {
    if (launch.is_backward) place->text = "by the backward pass that followed " + place->text;
    rows.push_back(std::move(*place));
  }
  if (launch.count > 1) return;
  std::vector<std::string> details;
  if (!launch.is_graph)
    details.push_back(
        fmt::format("grid ({}), block ({})", fmt::join(launch.grid, ", "), fmt::join(launch.block, ", ")));
  if (launch.launches_after > 0)
    details.push_back(counted(launch.launches_after, "more launch", "more launches") +
                      (is_late_error ? " came before the error showed" : " came after it"));
  if (!details.empty()) rows.push_back({"launch", join(details, "; "), ""});
}

void add_graph_nodes(const std::vector<std::string>& nodes, std::vector<Evidence>& rows) {
  std::vector<std::string> labels;
  std::ranges::transform(nodes, std::back_inserter(labels), kernel_label);
  rows.push_back(
      {"graph", "a graph was running" + (labels.empty() ? "" : "; its kernels are " + listed(labels, most_named)), ""});
}

std::string why_several(const UnfinishedWork& work) {
  switch (work.counter) {
    case ProgressCounter::ShowsRunning:
      return "one of these, which the driver's progress counters show may have been running:";
    case ProgressCounter::ShowsStarted:
      return "one of these, which the GPU had started since the last good synchronisation, latest first:";
    default: return "one of these, launched since the last good synchronisation, latest first:";
  }
}

void add_counter_note(ProgressCounter counter, std::vector<Evidence>& rows) {
  if (counter == ProgressCounter::Unreadable)
    rows.push_back({"unread", "the driver's progress counter, which would tell which one ran", ""});
  if (counter == ProgressCounter::Refuted)
    rows.push_back({"unread", "the driver's progress counter, because it failed cuwhy's checks", ""});
}

void add_candidates(const UnfinishedWork& work, const Launches& launches, const std::string& heading,
                    Suspects& suspects) {
  suspects.evidence.push_back({"kernel", heading, ""});
  for (std::size_t index = 0; index < std::min(launches.size(), most_named); ++index) {
    const PendingLaunch& launch = *launches[index];
    const std::optional<Evidence> place = launch.is_backward ? std::nullopt : locate("", launch.stack);
    const bool has_line = place && !contains(place->text, "build with");
    suspects.evidence.push_back(
        {"",
         (launch.is_graph ? "a graph" : kernel_label(launch.kernel)) + (has_line ? ", launched at " + place->text : ""),
         ""});
  }
  if (launches.size() > most_named || !work.complete) suspects.evidence.push_back({"", "or an earlier one", ""});
}

// The kernel is known. Its launch is among the running ones or, if the counters say otherwise, among all.
Suspects with_known_kernel(const UnfinishedWork& work, const std::string& kernel, const std::string& how,
                           bool is_same_run) {
  Suspects suspects{kernel_subject(kernel), {{is_same_run ? "kernel" : "tried", how, ""}}, true};
  Launches launches =
      launches_where(work, [&](const PendingLaunch& one) { return one.may_be_running && runs_kernel(one, kernel); });
  const bool was_running = !launches.empty();
  if (!was_running) launches = launches_where(work, [&](const PendingLaunch& one) { return runs_kernel(one, kernel); });
  suspects.may_be_in_graph = std::ranges::any_of(launches, &PendingLaunch::is_graph);
  if (launches.size() == 1 && was_running && work.complete) {
    if (suspects.may_be_in_graph) suspects.evidence.push_back({"graph", "it ran as a node of a graph", ""});
    add_launch(*launches.front(), true, suspects.evidence);
  } else if (!launches.empty()) {
    add_candidates(work, launches, "these launches of it were not known to have finished:", suspects);
  }
  return suspects;
}

Suspects at_site(const UnfinishedWork& work, const FaultSite& site, const std::string& how, bool is_same_run) {
  Suspects suspects = with_known_kernel(work, site.kernel, how, is_same_run);
  suspects.has_line = !site.file.empty();
  const std::string thread = site.thread.empty() ? "" : ", in " + site.thread;
  if (suspects.has_line) {
    const std::string name = file_name(site.file);
    suspects.evidence.insert(suspects.evidence.begin(), {"line", fmt::format("{}:{}{}", name, site.line, thread),
                                                         name != site.file ? site.file : ""});
  } else if (site.offset != 0) {
    suspects.evidence.insert(
        suspects.evidence.begin(),
        {"line", fmt::format("offset {:#x} of its code{}; a build with -lineinfo gives the line", site.offset, thread),
         ""});
  }
  return suspects;
}

// The assertion names its function, which is the kernel unless the kernel called it.
std::optional<std::string> kernel_of_assertion(const Process& process) {
  const std::string_view function = before(process.assertion, ": block: [");
  std::vector<std::string> named;
  for (const PendingLaunch& launch : process.unfinished.launches) {
    for (const std::string& kernel : launch.is_graph ? launch.nodes : std::vector{launch.kernel}) {
      const std::string name = file_name(replace_all(before(short_function_name(kernel), "<"), "::", "/"));
      const bool is_named = !name.empty() && (contains_any(function, {" " + name + "(", "::" + name + "("}) ||
                                              function.ends_with(" " + name));
      if (launch.may_be_running && is_named) add_once(named, kernel);
    }
  }
  return named.size() == 1 && process.unfinished.complete ? std::optional(named.front()) : std::nullopt;
}

// These sources name the kernel itself, whatever else was running.
std::optional<Suspects> find_named_kernel(const Symptom& symptom) {
  const Process& process = *symptom.process;
  const UnfinishedWork& work = process.unfinished;
  if (symptom.facts->core_dump)
    return at_site(work, *symptom.facts->core_dump, "the core dump shows that it faulted", true);
  for (const Trial& trial : symptom.facts->trials) {
    if (trial.site && !trial.site->kernel.empty())
      return at_site(work, *trial.site, "run again with a GPU core dump, this kernel faulted", false);
    if (trial.kernel.empty()) continue;
    Suspects proven{kernel_subject(trial.kernel),
                    {{"tried", "run again with blocking launches, this launch failed by itself", ""}},
                    true};
    if (std::optional<Evidence> place = locate("launched", trial.launch_stack))
      proven.evidence.push_back(std::move(*place));
    return proven;
  }
  if (symptom.hang() != nullptr) return std::nullopt;
  if (const std::optional<FaultSite>& site = process.fault_site; site && site->is_confirmed)
    return at_site(work, *site, "the GPU gave the instruction that faulted", true);
  const Failure& failure = symptom.failure;
  if (symptom.setting("CUDA_LAUNCH_BLOCKING") == "1" && is_launch_call(failure.call) && !failure.subject().empty())
    return Suspects{kernel_subject(failure.subject()),
                    {{"kernel", "launches were blocking, so this one failed by itself", ""}},
                    true};
  if (const std::optional<std::string> kernel = kernel_of_assertion(process))
    return with_known_kernel(work, *kernel, "the assertion names it", true);
  return std::nullopt;
}

Suspects among_running(const UnfinishedWork& work, bool is_wait) {
  Launches launches = launches_where(work, [](const PendingLaunch& launch) { return launch.may_be_running; });
  // The last kernel of an idle stream may well have ended, but one that keeps the next from starting has not.
  if (is_wait && std::ranges::count(launches, true, &PendingLaunch::holds_up_stream) == 1)
    std::erase_if(launches, [](const PendingLaunch* launch) { return !launch->holds_up_stream; });
  Suspects suspects{"a kernel", {}, false, std::ranges::any_of(launches, &PendingLaunch::is_graph)};
  if (launches.empty()) return suspects;
  const PendingLaunch& first = *launches.front();
  suspects.is_exact =
      work.complete && !suspects.may_be_in_graph && !first.kernel.empty() &&
      std::ranges::all_of(launches, [&first](const PendingLaunch* other) { return other->kernel == first.kernel; });
  if (suspects.is_exact) suspects.subject = kernel_subject(first.kernel);
  if (launches.size() > 1 || !work.complete) {
    add_candidates(work, launches, why_several(work), suspects);
    add_counter_note(work.counter, suspects.evidence);
  } else {
    const bool is_only = work.launches.size() == 1 && work.counter != ProgressCounter::ShowsRunning;
    if (first.is_graph) suspects.subject = "a kernel of a graph";
    if (!first.is_graph)
      suspects.evidence.push_back({"kernel",
                                   is_only ? "it is the only one launched since the last good synchronisation"
                                           : "the driver's progress counter stands at this launch",
                                   ""});
    add_launch(first, !is_wait, suspects.evidence);
  }
  if (suspects.may_be_in_graph) add_graph_nodes(work.captured, suspects.evidence);
  return suspects;
}

// A report of the first release has only the kernels' names.
Suspects among_names(const UnfinishedWork& work) {
  Suspects suspects{"a kernel",
                    {},
                    work.complete && work.kernels.size() == 1 && !work.includes_graph && !work.kernels.front().empty(),
                    work.includes_graph};
  if (suspects.is_exact) {
    suspects.subject = kernel_subject(work.kernels.front());
    suspects.evidence.push_back({"kernel", "it is the only one launched since the last good synchronisation", ""});
  } else if (!work.kernels.empty()) {
    std::vector<PendingLaunch> named;
    for (const std::string& kernel : work.kernels) named.push_back({kernel});
    const UnfinishedWork listed_work{.complete = work.complete, .launches = named};
    add_candidates(work, launches_where(listed_work, [](const PendingLaunch& /*launch*/) { return true; }),
                   why_several(work), suspects);
  }
  if (work.includes_graph) add_graph_nodes(work.captured, suspects.evidence);
  return suspects;
}

}  // namespace

Suspects find_suspects(const Symptom& symptom) {
  if (symptom.mentions(Clue::Kernel))
    return {kernel_subject(std::string(before(symptom.value_of(Clue::Kernel), "+0x"))), {}, true};
  if (std::optional<Suspects> named = find_named_kernel(symptom)) return *named;
  const UnfinishedWork& work = symptom.process->unfinished;
  const bool is_wait = symptom.hang() != nullptr;
  Suspects suspects = work.launches.empty() ? among_names(work) : among_running(work, is_wait);
  suspects.may_be_in_graph = suspects.may_be_in_graph || symptom.mentions(Clue::Graph);
  if (!is_wait) suspects.evidence.push_back({"note", "such an error shows late: the call below only noticed it", ""});
  return suspects;
}

}  // namespace cuwhy

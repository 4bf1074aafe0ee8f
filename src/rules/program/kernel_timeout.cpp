#include "rules/evidence/machine.hpp"
#include "rules/evidence/suspects.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_kernel_timeout(const Symptom& symptom) {
  const auto clues = {Clue::Watchdog, Clue::Windows};
  if (symptom.is(Problem::DisplayReset) || (symptom.is(Problem::Xid) && symptom.failure.subject() == "8"))
    return likely().cite(clues);
  // Windows resets the GPU without telling CUDA why.
  if (symptom.mentions(Clue::Windows) && symptom.has_status({status::unknown, status::launch_failed}))
    return likely_if(symptom.mentions(Clue::Watchdog)).cite(clues);
  if (!symptom.has_status({status::launch_timeout})) return {};
  const std::optional<bool> has_watchdog = symptom.failure.device ? symptom.failure.device->has_watchdog : std::nullopt;
  const Suspects suspects = find_suspects(symptom);
  Explanation finding = likely_if(!has_watchdog, suspects.subject + " ran for too long, and the watchdog ended it");
  if (has_watchdog == true) finding.confidence = Confidence::Proven;
  finding.evidence = suspects.evidence;
  if (has_watchdog) {
    finding.add("found",
                *has_watchdog ? "this GPU limits a kernel's run time, as one with a display does"
                              : "this GPU reports no run-time limit",
                describe_device(symptom.failure.device));
  }
  finding.fix("split the work into shorter launches, and check that the kernel's loops end");
  finding.fix("or run it on a GPU that drives no display");
  if (symptom.machine().windows) {
    finding.fix(
        "or, as administrator, allow 60 seconds and restart",
        RunCommand{R"(reg add HKLM\SYSTEM\CurrentControlSet\Control\GraphicsDrivers /v TdrDelay /t REG_DWORD /d 60)"});
  }
  return finding.cite(clues);
}

}  // namespace

extern constinit const Rule kernel_timeout{
    .page = {.cause = Cause::KernelTimeout,
             .summary = "the display watchdog ended a long kernel",
             .explanation =
                 "A GPU that drives a display ends any kernel that runs for more than a few seconds, so that the "
                 "screen does not freeze. CUDA reports 702, \"the launch timed out and was terminated\".",
             .remedy = "Split the work into shorter launches, or run it on a GPU without a display. On Linux, `Option "
                       "\"Interactive\" \"off\"` in the X configuration turns the watchdog off; on Windows, raise "
                       "`TdrDelay`.",
             .check = "sudo dmesg | grep Xid",
             .check_on_windows = "powershell Get-WinEvent -ProviderName nvlddmkm -MaxEvents 10"},
    .check = check_kernel_timeout,
    .needs = {.facts = {Fact::Machine}, .after = {status::launch_timeout}},
    .call_is_bystander = true};

}  // namespace cuwhy::rules

#include "rules/evidence/suspects.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

std::string_view what_the_kernel_did(int fault) {
  switch (fault) {
    case status::illegal_address: return "accessed memory that it may not";

    case 714: return "overflowed or corrupted its stack";
    case 715: return "ran an illegal instruction";
    case 716: return "accessed a misaligned address";
    case 717: return "used an address in the wrong memory space";
    case 718: return "jumped to an invalid address";
    default: return "crashed";
  }
}

Verdict check_kernel_fault(const Symptom& symptom) {
  if (symptom.is(Problem::Xid) && one_of<std::string_view>(symptom.failure.subject(), {"13", "31", "43"}))
    return likely();
  // Any library call can be the first to notice an earlier kernel's fault.
  const bool may_be_late =
      library_failed_to_run(symptom) || library_failed_to_start(symptom) || symptom.is("NCCL", {"FAILED"}) ||
      (symptom.has_status({status::unknown}) && symptom.stage == Stage::Work && symptom.is_quoted());
  if (may_be_late) return possible();
  const bool is_reported = symptom.failure.is<DeviceFault>();
  if (!is_reported && !is_kernel_fault(symptom.failure.status())) return {};

  const bool is_assertion = symptom.is(Problem::Assertion) || symptom.has_status({status::device_assert});
  const int fault = is_reported ? status::illegal_address : symptom.failure.status();
  const Suspects suspects = find_suspects(symptom);
  // Failing hardware gives the unspecific status too.
  Explanation finding = proven_if(
      !symptom.has_status({status::launch_failed}),
      fmt::format("{} {}", suspects.subject, is_assertion ? "failed an assertion" : what_the_kernel_did(fault)));
  finding.evidence = suspects.evidence;
  if (is_assertion) {
    finding.fix("read the assertion in the program's output; most often an index or a class label is out of range");
  } else {
    finding.fix(
        "check the kernel's indices and pointers; `compute-sanitizer` gives the address and, after a build with "
        "-lineinfo, the line");
  }
  if (!suspects.is_exact)
    finding.fix("to learn which launch it was, run cuwhy again with this set",
                SetVariable{"CUDA_LAUNCH_BLOCKING", "1"});
  return finding.cite({Clue::Kernel}).stated_if(is_reported);
}

}  // namespace

extern constinit const Rule kernel_fault{
    .page = {.cause = Cause::KernelFault,
             .summary = "a kernel made a bad access or failed an assertion",
             .explanation =
                 "Kernels run after their launch has returned, so the error shows at some later, innocent call, "
                 "and at every call after that. The guilty kernel is among those launched since the last "
                 "synchronisation that succeeded.",
             .remedy = "Correct the index, label or pointer. `CUDA_LAUNCH_BLOCKING=1` makes the guilty launch itself "
                       "fail, and `compute-sanitizer` gives the address and the line.",
             .check = "compute-sanitizer PROGRAM"},
    .check = check_kernel_fault,
    .call_is_bystander = true};

}  // namespace cuwhy::rules

#include "rules/rule.hpp"
#include "triage/attribution.hpp"
#include "triage/description.hpp"

namespace cuwhy::rules {
namespace {

std::string_view capture_advice(int violation) {
  switch (violation) {
    case 902: return "do not let one capture wait for an event of another";
    case 903:
    case 908: return "end the capture on the stream and the thread that began it";
    case 904: return "make the first stream wait for every stream that joined the capture, before it ends";
    case 905: return "wait only for events that were recorded inside the capture";
    case 906: return "pass the captured stream to every call, or create it with `cudaStreamNonBlocking`";
    default:
      return "move synchronisation, allocation and reads of results out of the capture, and warm libraries up before "
             "it";
  }
}

Verdict check_capture_violation(const Symptom& symptom) {
  if (!is_capture_error(symptom.failure.status())) return {};
  const Failure* offender = &symptom.failure;
  for (const Failure& earlier : symptom.process->failures) {
    const bool offends = is_capture_error(earlier.status()) && earlier.status() != status::capture_invalidated;
    if (offends && symptom.has_status({status::capture_invalidated}) &&
        earlier.first_seconds <= symptom.failure.last_seconds)
      offender = &earlier;
  }
  const std::string call = offender->status() != status::capture_invalidated ? public_call_name(*offender) : "";
  Explanation finding =
      proven(call.empty() ? "a forbidden call spoilt the capture of a stream"
                          : fmt::format("{} was called in a way that stream capture forbids", code(call)));
  if (offender != &symptom.failure) finding.evidence = describe_failure(*symptom.process, *offender, "earlier");
  if (std::optional<Evidence> place = locate("capture", symptom.process->capture_stack)) {
    place->text = "began at " + place->text;
    finding.evidence.push_back(std::move(*place));
  }
  finding.fix(std::string(capture_advice(offender->status())));
  return finding;
}

}  // namespace

extern constinit const Rule capture_violation{
    .page = {.cause = Cause::CaptureViolation,
             .summary = "something forbidden happened while a stream was being captured",
             .explanation =
                 "While a stream is captured into a graph, nothing may wait for it, allocate with `cudaMalloc` or "
                 "use the legacy default stream, on any thread in the global mode. The offending call gets 900 or "
                 "906, and the capture is spoilt: the calls after it get 901, which is often the only error that a"
                 " program prints.",
             .remedy = "Move synchronisation and allocation out of the capture, warm libraries up before it, and use "
                       "non-blocking streams."},
    .check = check_capture_violation};

}  // namespace cuwhy::rules

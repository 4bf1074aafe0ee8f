#include "rules/evidence/machine.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_address_space_limit(const Symptom& symptom) {
  const Failure& failure = symptom.failure;
  if (!ran_out_of_memory(symptom) && !symptom.init_gave({status::operating_system})) return {};
  const ManagedGpu* gpu = managed_gpu_of(symptom);
  if (symptom.is_quoted() && !failure.device && ran_out_of_memory(symptom)) {
    // The text has no figures from the moment of the failure.
    const bool is_limited = symptom.mentions(Clue::AddressLimit) || symptom.mentions(Clue::AddressSanitizer);
    const bool gpu_is_empty = gpu != nullptr && gpu->free_bytes.value_or(0) * 10 > gpu->total_bytes.value_or(0) * 9;
    if (!is_limited && symptom.stage != Stage::Init && !(gpu_is_empty && failure.is<CallFailure>())) return {};
    return likely_if(is_limited).cite({Clue::AddressLimit, Clue::AddressSanitizer, Clue::GpuMemory, Clue::Scheduler});
  }
  std::optional<std::uint64_t> free = failure.device ? failure.device->free_bytes : std::nullopt;
  if (!free && gpu != nullptr && symptom.stage != Stage::Work) free = gpu->free_bytes;
  const bool gpu_has_room = free > failure.requested_bytes().value_or(0) + (std::uint64_t{1} << 30U);
  // cuInit takes no GPU memory.
  if (symptom.stage != Stage::Init && !gpu_has_room) return {};

  const std::string asan_options = symptom.setting("ASAN_OPTIONS").value_or("");
  const bool shadow_gap = symptom.process->has_address_sanitizer &&
                          !contains_any(asan_options, {"protect_shadow_gap=0", "protect_shadow_gap=false"});
  if (!failure.address_limit && !shadow_gap) return {};
  const bool cured = symptom.starts_with(Variation::RaisedLimit) == true;
  const bool certain = failure.address_limit
                           ? symptom.init_gave({status::out_of_memory}) || (cured && symptom.stage == Stage::Init)
                           : symptom.stage == Stage::Init && symptom.starts_with(Variation::None) == true;
  Explanation finding =
      proven_if(certain, failure.address_limit
                             ? "`ulimit -v` leaves CUDA too little address space; the GPU's memory is not the problem"
                             : "AddressSanitizer guards the addresses that CUDA needs");
  if (free) finding.add("found", byte_size(*free) + " free on the GPU");
  if (failure.address_limit) {
    finding.add("found", "address space is limited to " + byte_size(*failure.address_limit), "ulimit -v");
    if (cured && symptom.stage == Stage::Init) finding.add("tried", "CUDA starts with the limit raised");
    finding.fix(under_scheduler(symptom) ? "have the job limit resident memory, not virtual memory" : "lift the limit",
                LiftAddressLimit{});
  } else {
    finding.add("found", "the process runs under AddressSanitizer, without `protect_shadow_gap=0`");
    finding.fix("leave the gap unguarded",
                SetVariable{"ASAN_OPTIONS", asan_options + (asan_options.empty() ? "" : ":") + "protect_shadow_gap=0"});
  }
  return finding;
}

}  // namespace

extern constinit const Rule address_space_limit{
    .page = {.cause = Cause::AddressSpaceLimit,
             .summary = "the driver cannot reserve host address space",
             .explanation =
                 "CUDA reserves many gigabytes of virtual addresses as it starts, without using that memory. "
                 "`ulimit -v`, which some schedulers set, or AddressSanitizer's shadow gap makes the reservation "
                 "fail, and CUDA reports \"out of memory\" beside an empty GPU.",
             .remedy = "Lift the limit with `ulimit -v unlimited`, and limit resident memory instead. With "
                       "AddressSanitizer, set `ASAN_OPTIONS=protect_shadow_gap=0`.",
             .check = "ulimit -v"},
    .check = check_address_space_limit,
    .needs = {.facts = {Fact::Devices, Fact::FreshStart, Fact::StartWithoutAddressLimit},
              .at = {Stage::Init},
              .after = {status::out_of_memory}},
    .supersedes = {Cause::OutOfMemory}};

}  // namespace cuwhy::rules

#include "knowledge/calls.hpp"
#include "rules/evidence/machine.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_out_of_memory(const Symptom& symptom) {
  if (symptom.is("cuDNN", {"NO_ALGORITHM"}) || library_failed_to_start(symptom))
    return possible().cite({Clue::GpuMemory});
  const Failure& failure = symptom.failure;
  if (!ran_out_of_memory(symptom) || symptom.stage != Stage::Work) return {};
  if (is_host_allocation_call(failure.call)) {
    Explanation finding = likely("the program asks for more pinned host memory than the system will give");
    if (failure.requested_bytes())
      finding.add("needed", byte_size(*failure.requested_bytes()) + " of host memory, not GPU memory");
    finding.fix("pin less memory at a time, or raise the job's memory limit");
    return finding;
  }
  const Device device = failure.device.value_or(Device{});
  const std::uint64_t needed = failure.requested_bytes().value_or(0);
  const bool exceeds_gpu = device.total_bytes && needed > *device.total_bytes;
  const bool holds_most = device.total_bytes && symptom.process->allocated_bytes * 2 > *device.total_bytes;
  Explanation finding = proven_if(device.free_bytes && needed > *device.free_bytes,
                                  exceeds_gpu  ? "the program asks for more memory than the GPU has"
                                  : holds_most ? "the program has used up the GPU's memory"
                                               : "the program asks for more GPU memory than it can get");
  if (needed > 0) finding.add("needed", byte_size(needed));
  if (device.free_bytes && device.total_bytes) {
    finding.add("found", fmt::format("{} free of {}", byte_size(*device.free_bytes), byte_size(*device.total_bytes)),
                describe_device(device));
  }
  if (const ManagedGpu* gpu = managed_gpu_of(symptom); gpu != nullptr && !gpu->users.empty() && !exceeds_gpu) {
    finding.add("note", "the GPU is shared with " + describe_users(*gpu), "NVML");
  }
  if (needed >> 62U != 0) {
    finding.fix("check how the size is computed: it looks like a negative number");
  } else {
    finding.fix(exceeds_gpu
                    ? "check how the size is computed, or split the data into pieces"
                    : "reduce the batch, the input or the number of workers, and free what is no longer needed");
  }
  return finding.cite({Clue::GpuMemory});
}

}  // namespace

extern constinit const Rule out_of_memory{
    .page = {.cause = Cause::OutOfMemory,
             .summary = "the program's own allocations exhaust the GPU",
             .explanation =
                 "The program asked for more than was free, and other processes do not account for the shortage. "
                 "Frameworks keep freed memory in a pool of their own, so fragmentation or the pool's limit can "
                 "have the same effect.",
             .remedy =
                 "Reduce the batch, the input, the number of models loaded or the number of workers, and free what"
                 " is no longer needed.",
             .check = "nvidia-smi --query-gpu=memory.used,memory.total --format=csv -l 1"},
    .check = check_out_of_memory,
    .needs = {.facts = {Fact::Devices}, .after = {status::out_of_memory}},
    .stays_possible_in_logs = true};

}  // namespace cuwhy::rules

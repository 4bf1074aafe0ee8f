#include "rules/evidence/machine.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_device_exclusive(const Symptom& symptom) {
  const bool fits = symptom.has_status({status::device_unavailable}) ||
                    (symptom.stage == Stage::Context && symptom.has_status({status::invalid_device}));
  if (!fits || (symptom.mentions(Clue::DefaultMode) && !symptom.mentions(Clue::ExclusiveMode))) return {};
  const ManagedGpu* gpu = managed_gpu_of(symptom);
  const bool identified = gpu != nullptr;
  const std::span<const ManagedGpu> gpus = managed_gpus(symptom.machine());
  const auto restricted =
      std::ranges::find_if(gpus, [](const ManagedGpu& other) { return other.compute_mode != "default"; });
  if (!identified && restricted != gpus.end()) gpu = &*restricted;
  if (!gpus.empty() && (gpu == nullptr || gpu->compute_mode == "default")) return {};
  const RunCommand lift{"sudo nvidia-smi -c DEFAULT", "nvidia-smi -c DEFAULT"};
  if (gpu == nullptr || gpu->compute_mode.empty()) {
    return likely_if(symptom.mentions(Clue::ExclusiveMode), "the GPU's compute mode may allow only one process")
        .cite({Clue::ExclusiveMode})
        .fix("run one process on each GPU, or lift the restriction", lift);
  }
  const bool prohibited = gpu->compute_mode == "prohibited";
  Explanation finding = proven_if(identified && (prohibited || !gpu->users.empty()),
                                  prohibited ? "the GPU's compute mode forbids all CUDA programs"
                                             : std::string("the GPU serves one process at a time") +
                                                   (gpu->users.empty() ? "" : ", and another has it"));
  finding.add("found", fmt::format("{} is in {} mode", gpu->name, gpu->compute_mode), "NVML");
  if (!gpu->users.empty()) finding.add("found", "it is used by " + describe_users(*gpu), "NVML");
  if (!prohibited)
    finding.fix("run one process on each GPU: wait for the other, or choose a free GPU with `CUDA_VISIBLE_DEVICES`");
  finding.fix("lift the restriction", lift);
  return finding;
}

}  // namespace

extern constinit const Rule device_exclusive{
    .page = {.cause = Cause::DeviceExclusive,
             .summary = "the GPU's compute mode forbids another context",
             .explanation =
                 "In exclusive-process mode a GPU serves one process at a time, and in prohibited mode none. Any "
                 "other gets 46, \"CUDA-capable device(s) is/are busy or unavailable\", when it first uses the "
                 "GPU.",
             .remedy =
                 "Run one process on each GPU, share it through MPS, or set the mode with `nvidia-smi -c DEFAULT`.",
             .check = "nvidia-smi --query-gpu=compute_mode --format=csv"},
    .check = check_device_exclusive,
    .needs = {.facts = {Fact::Devices}, .at = {Stage::Context}, .after = {status::device_unavailable}}};

}  // namespace cuwhy::rules

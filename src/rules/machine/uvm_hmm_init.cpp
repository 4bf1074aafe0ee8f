#include "rules/evidence/machine.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_uvm_hmm_init(const Symptom& symptom) {
  const Machine& machine = symptom.machine();
  if (!symptom.init_gave({status::not_initialized}) || symptom.process->forked_after_init) return {};
  const bool uses_mig =
      std::ranges::any_of(managed_gpus(machine), [](const ManagedGpu& gpu) { return gpu.mig_enabled == true; });
  const bool hmm_off = machine.uvm.is_absent() || (machine.uvm.known() && machine.uvm->hmm_disabled == true);
  if (uses_mig || hmm_off || machine.kaslr.is(false) || machine.is_tegra || machine.is_wsl ||
      machine.module.is_absent())
    return {};
  const bool predates_hmm = symptom.process->driver_cuda != 0 && symptom.process->driver_cuda < 12020;
  if (predates_hmm || symptom.mentions(Clue::Windows)) return {};
  // This fault fails every start of a boot, and only with the open module.
  if ((machine.module.known() && !machine.module->is_open_source && !symptom.is_quoted()) ||
      symptom.starts_with(Variation::None) == true)
    return {};

  const bool every_start = symptom.starts_with(Variation::None) == false;
  const bool is_intermittent = symptom.mentions(Clue::Intermittent);
  const bool has_rival = is_intermittent || symptom.mentions(Clue::Fork) || symptom.mentions(Clue::Mig);
  const bool is_open =
      symptom.mentions(Clue::OpenModule) || (every_start && machine.module.known() && !managed_gpus(machine).empty());
  Explanation finding = likely_if(
      is_open && !has_rival, "the open kernel module's HMM support fails to start with this kernel's address layout");
  if (every_start) finding.add("found", "a fresh process fails in the same way");
  if (is_intermittent)
    finding.cite({Clue::Intermittent, Clue::DriverVersion})
        .add("note", "this fails every start of a boot, so it fits only if the failures go by boot");
  if (machine.module.known() && machine.module->is_open_source)
    finding.add("found", fmt::format("open kernel module {}{}", machine.module->version,
                                     machine.uvm.known() && machine.uvm->hmm_disabled == false ? ", with HMM on" : ""));
  finding.fix(
      "close every CUDA program and reload the module without HMM; if that cures it, put the option in /etc/modprobe.d",
      RunCommand{"sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm uvm_disable_hmm=1"});
  return finding.cite({Clue::OpenModule});
}

}  // namespace

extern constinit const Rule uvm_hmm_init{
    .page = {.cause = Cause::UvmHmmInit,
             .summary = "the open kernel module's memory management fails to start on this boot",
             .explanation =
                 "With the open kernel modules, UVM's support for heterogeneous memory management (HMM) can fail "
                 "on the address layout that the kernel chose at boot. Every fresh process then gets error 3 from "
                 "`cuInit`, while `nvidia-smi` works and the kernel log is empty. Only trying the option proves "
                 "it.",
             .remedy = "Set `options nvidia_uvm uvm_disable_hmm=1` in `/etc/modprobe.d` and reload the module, or boot "
                       "with `nokaslr`.",
             .check = "cat /proc/driver/nvidia/version /sys/module/nvidia_uvm/parameters/uvm_disable_hmm"},
    .check = check_uvm_hmm_init,
    .needs = {.facts = {Fact::Machine, Fact::Devices, Fact::FreshStart}, .at = {Stage::Init}}};

}  // namespace cuwhy::rules

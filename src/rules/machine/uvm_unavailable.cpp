#include "rules/evidence/machine.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

std::optional<Evidence> find_uvm_defect(const Machine& machine) {
  const DeviceNode* node = find_node(machine, "/dev/nvidia-uvm");
  if (node == nullptr || node->open_error != "") {
    if (machine.uvm.is_absent()) return Evidence{"found", "`nvidia_uvm` is not loaded", "/sys/module"};
    if (node == nullptr && machine.device_nodes.known()) return Evidence{"found", "no /dev/nvidia-uvm", ""};
  }
  if (node == nullptr) return std::nullopt;
  const std::optional<int> expected = machine.uvm.known() ? machine.uvm->major_number : std::nullopt;
  if (expected && *expected != node->major_number) {
    return Evidence{
        "found",
        fmt::format("/dev/nvidia-uvm has major number {}, but the module has {}", node->major_number, *expected),
        "/proc/devices"};
  }
  if (one_of<std::string_view>(node->open_error.value_or(""), {"", "EACCES", "EPERM"})) return std::nullopt;
  return Evidence{"found", "opening /dev/nvidia-uvm fails with " + node->open_error.value_or(""), ""};
}

Verdict check_uvm_unavailable(const Symptom& symptom) {
  const bool driver_is_down = symptom.comes_with("NVML", "DRIVER_NOT_LOADED");
  if (symptom.is(Problem::NoUvm)) return likely_if(!driver_is_down);
  if (finds_no_device(symptom) && symptom.mentions(Clue::Suspend)) return likely().cite({Clue::Suspend});
  if (driver_is_down || symptom.mentions(Clue::Windows)) return {};

  const Machine& machine = symptom.machine();
  if (!symptom.init_gave({status::unknown, status::operating_system})) return {};
  // WSL and Jetson have no such module, but a log may only mention them in passing.
  if ((machine.is_wsl || machine.is_tegra) && !symptom.is_quoted()) return {};
  if (machine.module.is_absent() || gpu_presence(machine) == Presence::Absent) return {};
  if (machine.device_nodes.known() && find_node(machine, "/dev/nvidiactl") == nullptr) return {};
  const std::optional<Evidence> defect = find_uvm_defect(machine);
  const bool suspended = machine.suspends.value_or(0) > 0;
  if (!defect && (!symptom.has_status({status::unknown}) || symptom.starts_with(Variation::None) == true)) return {};

  const bool text_points_here =
      symptom.mentions(Clue::Suspend) || symptom.mentions(Clue::Uvm) || symptom.mentions(Clue::DriverWorks);
  Explanation finding = likely_if(text_points_here || (suspended && !managed_gpus(machine).empty()),
                                  "CUDA cannot use the driver's `nvidia_uvm` module");
  if (defect) finding.add(defect).confidence = Confidence::Proven;
  if (suspended)
    finding.add("found", "the machine has been suspended since it booted, which can leave that module stuck",
                "/sys/power");
  if (machine.container.known()) {
    finding.fix("on the host, load the module and create its node; then start the container again",
                RunCommand{"sudo nvidia-modprobe -u -c=0"});
  } else if (machine.uvm.is_absent() || (defect && find_node(machine, "/dev/nvidia-uvm") == nullptr)) {
    finding.fix("load the module and create its node", RunCommand{"sudo nvidia-modprobe -u -c=0"});
  } else {
    finding.fix("close every CUDA program and reload the module",
                RunCommand{"sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm && sudo nvidia-modprobe -u -c=0"});
  }
  return finding.cite({Clue::Suspend, Clue::Uvm, Clue::DriverWorks});
}

}  // namespace

extern constinit const Rule uvm_unavailable{
    .page = {.cause = Cause::UvmUnavailable,
             .summary = "the `nvidia_uvm` module cannot be used",
             .explanation =
                 "CUDA needs the `nvidia_uvm` module and `/dev/nvidia-uvm`; `nvidia-smi` does not, so it keeps "
                 "working. The module may not be loaded, its node may be missing or stale, or it may be stuck "
                 "after a suspend. CUDA reports 999, \"unknown error\".",
             .remedy = "Load the module and create its node with `nvidia-modprobe -u -c=0`. After a suspend, close all "
                       "CUDA programs and reload the module.",
             .check = "ls -l /dev/nvidia-uvm; grep nvidia-uvm /proc/devices"},
    .check = check_uvm_unavailable,
    .needs = {.facts = {Fact::Machine, Fact::Devices, Fact::FreshStart}, .at = {Stage::Init}}};

}  // namespace cuwhy::rules

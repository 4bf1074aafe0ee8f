#include "rules/evidence/machine.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_forward_compat_unsupported(const Symptom& symptom) {
  const std::optional<DriverCopy>& driver = symptom.process->driver;
  // A log may name any libcuda, not only the one that was loaded.
  const bool is_systems_own = driver && !is_compat(*driver) && !symptom.is_quoted();
  if (!symptom.has_status({status::compat_not_supported}) || is_systems_own) return {};
  const Machine& machine = symptom.machine();
  Explanation finding =
      proven_if(driver.has_value(), "a forward-compatibility `libcuda` was loaded, which this GPU does not allow");
  if (symptom.comes_with("NVML", "VERSION_MISMATCH")) finding.confidence = Confidence::Possible;
  if (driver)
    finding.add("found", fmt::format("libcuda {} in {}", driver->version, folder_of(driver->path)), driver->found_by);
  if (machine.module.known())
    finding.add("found", "kernel module " + machine.module->version, "/proc/driver/nvidia/version");
  finding.add(gpu_evidence(machine));
  explain_wrong_copy(symptom, finding);
  finding.fix("if the program needs a newer CUDA than the host's driver has, update that driver or use an older image");
  return finding.cite({Clue::CompatPath, Clue::Container, Clue::Gpu, Clue::DriverVersion});
}

}  // namespace

extern constinit const Rule forward_compat_unsupported{
    .page = {.cause = Cause::ForwardCompatUnsupported,
             .summary = "a forward-compatibility `libcuda` is used on a GPU that does not allow it",
             .explanation =
                 "The `cuda-compat` packages, which CUDA's container images include, put a newer `libcuda` over an"
                 " older kernel module. That works on data-centre GPUs only. On a GeForce card CUDA reports 804, "
                 "\"forward compatibility was attempted on non supported HW\".",
             .remedy = "Update the host's driver, use an image for an older CUDA, or keep the `compat` folder off the "
                       "loader's path.",
             .check = "ldconfig -p | grep libcuda; echo \"$LD_LIBRARY_PATH\""},
    .check = check_forward_compat_unsupported,
    .needs = {.facts = {Fact::Machine, Fact::DriverCopies, Fact::Devices}, .after = {status::compat_not_supported}}};

}  // namespace cuwhy::rules

#include "base/version.hpp"
#include "rules/evidence/machine.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

// Frameworks shorten the versions that they print.
bool are_different_releases(const std::string& module, const std::string& library) {
  return !module.empty() && !module.starts_with(library) && Version::parse(module) != Version::parse(library);
}

Verdict check_driver_version_mismatch(const Symptom& symptom) {
  const auto versions = {Clue::ModuleVersion, Clue::LibcudaVersion, Clue::CompatPath};
  if (symptom.is("NVML", {"VERSION_MISMATCH"}) || symptom.is(Problem::ModuleVersionMismatch))
    return likely().cite(versions);
  const Machine& machine = symptom.machine();
  if (symptom.stage != Stage::Init || loaded_stub(symptom) || (machine.is_wsl && !symptom.is_quoted())) return {};
  const DriverCopy library = symptom.process->driver.value_or(DriverCopy{});
  const std::string module = machine.module.known() ? machine.module->version : "";
  const bool differ = are_different_releases(module, library.version);
  const bool unsupported = symptom.has_status({status::compat_not_supported});
  if (unsupported && is_compat(library)) return {};
  const bool said_so = unsupported || symptom.has_status({status::driver_mismatch});
  // Old drivers have no status for it. A compat library differs by design.
  if (!said_so && (!differ || is_compat(library) ||
                   !symptom.has_status({status::invalid_value, status::no_device, status::unknown})))
    return {};

  const DriverCopy* proper = proper_driver(machine);
  const bool hides_proper = differ && proper != nullptr && proper->version == module;
  Explanation finding = proven_if(said_so && (differ || !unsupported),
                                  hides_proper ? "a `libcuda.so.1` of another release hides the installed driver's copy"
                                               : "`libcuda` and the NVIDIA kernel module are different releases");
  // Far more often, 804 comes from a compat library, which a log seldom shows.
  if (unsupported && symptom.is_quoted()) finding.confidence = Confidence::Possible;
  if (!module.empty()) finding.add("needed", module + ", to match the kernel module", "/proc/driver/nvidia/version");
  if (!library.path.empty()) {
    finding.add("found",
                fmt::format("{} in {}", library.version.empty() ? "a copy" : library.version, folder_of(library.path)),
                library.found_by);
  }
  if (hides_proper || is_compat(library)) {
    explain_wrong_copy(symptom, finding);
  } else if (differ && machine.installed_module_version.is(library.version)) {
    finding.add("note", fmt::format("the module on disk is {} too: the driver was updated since the last boot",
                                    library.version));
    finding.fix("reboot, which loads the new module", RunCommand{"sudo reboot"});
  } else if (machine.container.known()) {
    finding.fix("remove the driver packages from the image: the container runtime supplies the host's libcuda");
  } else {
    finding.fix("reboot; if that does not help, reinstall the driver so that all its packages are of one version");
  }
  return finding.cite(versions);
}

}  // namespace

extern constinit const Rule driver_version_mismatch{
    .page = {.cause = Cause::DriverVersionMismatch,
             .summary = "`libcuda` and the kernel module are different releases",
             .explanation =
                 "The two halves of the driver must be of exactly one release. They part when a package update "
                 "replaces the library while the old module keeps running, or when a stale or `compat` copy of "
                 "`libcuda` is found before the installed one. CUDA reports 803 or 804, and `nvidia-smi` may say "
                 "\"Driver/library version mismatch\".",
             .remedy = "After an update, reboot. Otherwise take the wrong copy off the loader's path.",
             .check = "cat /proc/driver/nvidia/version; ldconfig -p | grep libcuda"},
    .check = check_driver_version_mismatch,
    .needs = {.facts = {Fact::Machine, Fact::DriverCopies}, .at = {Stage::Init}}};

}  // namespace cuwhy::rules

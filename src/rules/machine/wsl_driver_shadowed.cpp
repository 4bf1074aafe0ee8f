#include "rules/evidence/machine.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_wsl_driver_shadowed(const Symptom& symptom) {
  const std::optional<DriverCopy>& driver = symptom.process->driver;
  const bool is_linux_copy = driver && !driver->path.empty() && !contains_any(driver->real_path, {"/wsl/", "/stubs/"});
  const bool no_device = symptom.has_status({status::no_device});
  if (symptom.is_quoted()) {
    // A log does not show which of the copies that it names was loaded.
    const bool fits = finds_no_device(symptom) || symptom.stage == Stage::Init ||
                      symptom.is("NVML", {"DRIVER_NOT_LOADED", "BLOCKED", "VERSION_MISMATCH"});
    const bool is_wsl = symptom.machine().is_wsl;
    if (is_wsl ? !fits : !no_device || !is_linux_copy) return {};
    return likely_if(is_wsl && (is_linux_copy || no_device)).cite({Clue::Wsl, Clue::LibcudaPath});
  }
  if (!symptom.machine().is_wsl || symptom.stage != Stage::Init || !is_linux_copy || loaded_stub(symptom)) return {};
  // In a container, WSL's own copy is mounted elsewhere; it has no release in its name.
  if (driver->version.empty() || symptom.starts_with(Variation::WslLibrary) == false) return {};
  const bool cured = symptom.cured_by(Variation::WslLibrary);
  Explanation finding = proven_if(cured, "a Linux driver's `libcuda` is loaded in place of WSL's");
  finding.add("found", driver->real_path, driver->found_by);
  if (cured) finding.add("tried", "CUDA starts with /usr/lib/wsl/lib/libcuda.so.1");
  finding.fix("put WSL's folder first", PrependToPath{"LD_LIBRARY_PATH", "/usr/lib/wsl/lib"});
  finding.fix("for good, remove the Linux driver's packages", RunCommand{"sudo apt remove 'libnvidia-compute-*'"});
  return finding;
}

}  // namespace

extern constinit const Rule wsl_driver_shadowed{
    .page = {.cause = Cause::WslDriverShadowed,
             .summary = "a Linux driver package hides WSL's `libcuda`",
             .explanation =
                 "Under WSL 2 the driver lives in Windows, and its `libcuda` is in `/usr/lib/wsl/lib`. Installing "
                 "a Linux driver package, which some toolkit packages pull in, adds another `libcuda` that finds "
                 "no GPU.",
             .remedy = "Remove the Linux driver packages (`libnvidia-compute-*`), or put `/usr/lib/wsl/lib` first in "
                       "`LD_LIBRARY_PATH`.",
             .check = "ldconfig -p | grep libcuda"},
    .check = check_wsl_driver_shadowed,
    .needs = {.facts = {Fact::Machine, Fact::DriverCopies, Fact::FreshStart, Fact::StartWithWslDriver},
              .at = {Stage::Init}}};

}  // namespace cuwhy::rules

#include "rules/evidence/machine.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_stub_library(const Symptom& symptom) {
  const bool path_has_stub =
      (symptom.stage == Stage::Init || finds_no_device(symptom)) && symptom.mentions(Clue::StubPath);
  // Old stubs give -1.
  if (!loaded_stub(symptom) && !path_has_stub && !symptom.init_gave({-1})) {
    const bool driver_would_do =
        symptom.has_status({status::insufficient_driver}) && driver_is_behind(symptom) == false;
    return driver_would_do ? Verdict(possible().cite({Clue::DriverVersion, Clue::Toolkit})) : Verdict();
  }
  Explanation finding =
      proven_if(loaded_stub(symptom), "the toolkit's link-time stub was loaded in place of the NVIDIA driver");
  finding.cite({Clue::StubPath}).stated_if(symptom.has_status({status::stub_library}) && symptom.says({"stub"}));
  const std::optional<DriverCopy>& driver = symptom.process->driver;
  if (!driver) {
    finding.fix(
        "remove the toolkit's `stubs` folder from `LD_LIBRARY_PATH`, from the program's RPATH and from "
        "/etc/ld.so.conf.d");
    return finding;
  }
  const bool is_link = !driver->real_path.empty() && driver->real_path != driver->path;
  finding.add("found", driver->path + (is_link ? ", a link to " + driver->real_path : ""), driver->found_by);
  explain_wrong_copy(symptom, finding);
  return finding;
}

}  // namespace

extern constinit const Rule stub_library{
    .page = {.cause = Cause::StubLibrary,
             .summary = "the toolkit's link-time stub is loaded in place of the driver",
             .explanation =
                 "The toolkit has a `libcuda.so` in a `stubs` folder, so that programs can be linked where no "
                 "driver is installed. All its functions fail with 34, or with -1 in old toolkits. It gets loaded "
                 "when its folder, or a link to it named `libcuda.so.1`, is in `LD_LIBRARY_PATH`, in an RPATH or "
                 "in the loader's cache.",
             .remedy =
                 "Take the folder off the run-time search path and delete any hand-made `libcuda.so.1` link to the"
                 " stub. Use the folder with `-L` only.",
             .check = "LD_DEBUG=libs PROGRAM 2>&1 | grep 'init:.*libcuda'"},
    .check = check_stub_library,
    .needs = {.facts = {Fact::Machine, Fact::DriverCopies}, .at = {Stage::DriverLoad, Stage::Init}}};

}  // namespace cuwhy::rules

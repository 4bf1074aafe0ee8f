// Cases in which a confident wrong answer is easy to give.
#include <gmock/gmock.h>

#include "diagnose/diagnose.hpp"
#include "report/terminal.hpp"
#include "rules/example.hpp"

namespace cuwhy::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// "error proven no-gpu", for each finding but the notes.
std::vector<std::string> verdicts(const Facts& facts) {
  std::vector<std::string> lines;
  for (const Finding& finding : diagnose(facts).findings) {
    if (finding.severity == Severity::Note) continue;
    lines.push_back(join(
        {std::string(name_of(finding.severity)), std::string(name_of(finding.confidence)), id_of(finding.cause)}, " "));
  }
  return lines;
}

std::string printed(const Facts& facts) { return render_terminal(diagnose(facts), {}, false); }

TEST(Machine, AnUnreadableBusIsNotAnEmptyOne) {
  Workstation machine;
  machine.unload_module();
  machine.remove("/usr/lib64");
  machine.unreadable = {"/sys/bus/pci/devices"};
  const Facts facts = machine.run_without_library();
  EXPECT_THAT(verdicts(facts), ElementsAre("error possible driver-not-installed", "error possible no-gpu"));
  EXPECT_THAT(printed(facts), HasSubstr("lspci"));
}

TEST(Machine, AJetsonHasAGpuWithoutPci) {
  Workstation machine;
  machine.unload_module();
  machine.remove(Workstation::pci);
  machine.files["/etc/nv_tegra_release"] = "# R35";
  machine.devices["/dev/nvmap"] = {FileKind::Other, 0, 0660, 44};
  machine.open_errors["/dev/nvmap"] = "EACCES";
  const Facts facts = machine.run_failing_init(status::no_device);
  EXPECT_THAT(verdicts(facts), ElementsAre("error proven device-permission"));
  EXPECT_THAT(printed(facts), HasSubstr("usermod -aG video"));
}

TEST(Machine, AContainerOnAHostWithoutADriverBlamesTheHost) {
  Workstation machine;
  machine.unload_module();
  machine.remove("/usr/lib64");
  machine.files["/.dockerenv"] = "";
  EXPECT_THAT(verdicts(machine.run_without_library()), ElementsAre("error proven driver-not-installed"));
}

TEST(Machine, TheStubInAContainerWithoutGpusIsTwoFaults) {
  Workstation machine;
  machine.files["/.dockerenv"] = "";
  machine.remove("/dev/nvidia");
  machine.remove("/usr/lib64");
  machine.variables["LD_LIBRARY_PATH"] = "/cuda/stubs";
  machine.files["/cuda/stubs/libcuda.so.1"] = "";
  EXPECT_THAT(verdicts(machine.run_failing_init(status::stub_library)),
              ElementsAre("error proven stub-library", "error proven container-no-gpu"));
}

TEST(Machine, SaysWhyTheModuleIsNotLoaded) {
  Workstation machine;
  machine.unload_module();
  machine.files["/sys/kernel/security/lockdown"] = "none [integrity] confidentiality";
  machine.links[std::string(Workstation::pci) + "/driver"] = "/sys/bus/pci/drivers/nouveau";
  EXPECT_THAT(printed(machine.run_failing_init(status::no_device)),
              AllOf(HasSubstr("`nouveau` holds"), HasSubstr("mokutil")));
}

TEST(Machine, AnOldXidDoesNotExplainALaterCrash) {
  Workstation machine;
  machine.log = std::string("[   20.000000] NVRM: Xid (PCI:0000:01:00): 94, pid=9, Contained\n");
  EXPECT_THAT(verdicts(machine.run({.kind = CallFailure{status::launch_failed}, .call = "cuCtxSynchronize"})),
              ElementsAre("error likely kernel-fault"));
}

TEST(Machine, UnderASchedulerNoFixWidensTheVisibleGpus) {
  Workstation machine;
  machine.variables = {{"SLURM_JOB_ID", "1"}, {"CUDA_VISIBLE_DEVICES", "NoDevFiles"}};
  machine.init = [](const ChildRequest& probe) { return probe.environment.contains("CUDA_VISIBLE_DEVICES") ? 100 : 0; };
  EXPECT_THAT(printed(machine.run_failing_init(100)), AllOf(HasSubstr("--gres"), Not(HasSubstr("unset"))));
}

TEST(Machine, ABrokenMachineIsNoErrorForAProgramThatNeverAsked) {
  Workstation machine;
  machine.fail_init(status::driver_mismatch);
  Facts facts{.run = cuwhy::Run{.exit_code = 1, .not_recorded = "it is linked statically"}};
  investigate_run(machine, facts);
  EXPECT_THAT(verdicts(facts), IsEmpty());
  EXPECT_THAT(printed(facts), HasSubstr("note[driver-version-mismatch]"));
}

Facts python_run(const Failure& failure, PythonError error) {
  return Workstation().run(failure, {.contexts = 1, .python_error = std::move(error)});
}

TEST(Triage, AnExceptionTellsWhetherAnOutOfMemoryWasCaught) {
  const Failure failure{
      .kind = CallFailure{status::out_of_memory}, .call = "cuMemAlloc", .stack = {{"/venv/libc10_cuda.so"}}};
  EXPECT_THAT(verdicts(python_run(failure, {"KeyError"})), IsEmpty());
  EXPECT_THAT(verdicts(python_run(failure, {"torch.OutOfMemoryError", "CUDA out of memory", status::out_of_memory})),
              ElementsAre("error likely out-of-memory"));
}

TEST(Triage, AnExceptionThatOnlyMentionsCudaIsNoCudaFailure) {
  EXPECT_THAT(verdicts(python_run({.kind = CallFailure{status::invalid_context}, .call = "cuCtxGetDevice"},
                                  {"RuntimeError", "Expected all tensors to be on the same device, cuda:0 and cpu"})),
              IsEmpty());
}

TEST(Triage, WorkOnOtherThreadsDoesNotMakeAnErrorHandled) {
  EXPECT_THAT(
      verdicts(Workstation().run({.kind = CallFailure{status::invalid_value}, .call = "cuMemFree", .work_after = 50})),
      ElementsAre("error proven invalid-argument"));
}

TEST(Triage, AFailedStartBeforeAnUnrelatedExceptionIsOnlyAWarning) {
  Workstation machine;
  machine.fail_init(status::driver_mismatch);
  EXPECT_THAT(verdicts(machine.run({.kind = CallFailure{status::driver_mismatch}, .call = "cuInit"},
                                   {.python_error = PythonError{"KeyError"}})),
              ElementsAre("warning proven driver-version-mismatch"));
}

}  // namespace
}  // namespace cuwhy::testing

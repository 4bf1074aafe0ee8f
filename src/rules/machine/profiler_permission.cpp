#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_profiler_permission(const Symptom& symptom) {
  if (!symptom.is("CUPTI", {"INSUFFICIENT_PRIVILEGES"})) return {};
  return likely().stated_if(symptom.says({"err_nvgpuctrperm"}));
}

}  // namespace

extern constinit const Rule profiler_permission{
    .page = {.cause = Cause::ProfilerPermission,
             .summary = "the driver keeps performance counters for administrators",
             .explanation =
                 "Since driver 418, only administrators may read the GPU's performance counters. Profilers report "
                 "ERR_NVGPUCTRPERM, or CUPTI's own error 35, which has nothing to do with the runtime's 35.",
             .remedy =
                 "Profile as root, or in a container with `--cap-add SYS_ADMIN`. To open the counters to all, set "
                 "`options nvidia NVreg_RestrictProfilingToAdminUsers=0` in `/etc/modprobe.d` and reboot; on "
                 "Windows, use the NVIDIA Control Panel's developer settings.",
             .check = "grep RmProfilingAdminOnly /proc/driver/nvidia/params"},
    .check = check_profiler_permission};

}  // namespace cuwhy::rules

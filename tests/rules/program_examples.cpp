#include "rules/example.hpp"

namespace cuwhy::testing {

std::vector<Example> program_examples() {
  using enum Confidence;
  return {
      {"library-missing", Proven,
       [](Workstation& machine, bool fires) {
         machine.remove("/usr/lib64");
         if (fires) machine.install_driver("/usr/local/nvidia/lib64", "570.86.15");
         return machine.run_without_library();
       }},
      {"out-of-memory", Proven,
       [](Workstation& machine, bool fires) {
         // In the near miss the GPU has room, and the address space has none.
         Failure failure{.kind = CallFailure{.status = status::out_of_memory, .requested_bytes = 3 * gibibyte},
                         .call = "cuMemAlloc"};
         failure.device = Device{0, "NVIDIA GeForce RTX 3090", "", 86, (fires ? 1 : 20) * gibibyte, 24 * gibibyte};
         failure.address_limit = 40 * gibibyte;
         const Holder leak{.stack = {{.function = "advance", .file = "app.cu", .line = 31}},
                           .at_shortage = {22 * gibibyte, 44},
                           .growth = {44, 0, 22 * gibibyte, 440, 10}};
         const MemoryTotals totals{.blocks = 22 * gibibyte, .launches = 450};
         const MemoryUse use{
             .peak = totals, .shortage = Shortage{.by_driver = true, .totals = totals}, .holders = {leak}};
         return machine.run(failure, {.contexts = 1, .allocated_bytes = 22 * gibibyte, .memory = {use}});
       }},
      {"kernel-fault", Proven,
       [](Workstation& machine, bool fires) {
         return machine.run(
             {.kind = CallFailure{fires ? status::illegal_address : status::ecc_uncorrectable}, .call = "cuMemcpyDtoH"},
             {.unfinished = {.kernels = {"void gather<float>(float*)", "scale(float*)"}, .complete = true}});
       }},
      {"device-pointer-on-host", Proven,
       [](Workstation& machine, bool fires) {
         Process process{.contexts = 1};
         if (fires) process.host_access = BadAccess{.address = 0x7F0000000040, .buffers = {{0x7F0000000000, 4096}}};
         Facts facts = machine.run({}, process);
         facts.run->processes.front().failures.clear();
         facts.run->exit_code = 139;
         facts.run->signal = "SIGSEGV";
         return facts;
       }},
      {"kernel-timeout", Proven,
       [](Workstation& machine, bool fires) {
         return machine.run({.kind = CallFailure{fires ? status::launch_timeout : status::launch_failed},
                             .call = "cuCtxSynchronize",
                             .device = Device{.name = "NVIDIA GeForce RTX 3090", .has_watchdog = true}},
                            {.unfinished = {.kernels = {"trace_rays()"}, .complete = true}});
       }},
      {"launch-config", Proven,
       [](Workstation& machine, bool fires) {
         const LaunchShape launch{.grid = {8, 1, 1},
                                  .block = {32, fires ? 32U : 16U, 1},
                                  .device_max_threads = 1024,
                                  .kernel_max_threads = 512,
                                  .kernel_registers = 128};
         return machine.run(
             {.kind = CallFailure{.status = fires ? status::launch_out_of_resources : status::invalid_value,
                                  .kernel = "solve(double*)",
                                  .launch = launch},
              .call = "cuLaunchKernel"});
       }},
      {"capture-violation", Proven,
       [](Workstation& machine, bool fires) {
         const Failure offender{.kind = CallFailure{status::capture_unsupported},
                                .call = "cuMemAlloc",
                                .work_after = 2,
                                .thread_work_after = 2};
         return machine.run({.kind = CallFailure{fires ? status::capture_invalidated : 401},
                             .call = "cuStreamEndCapture",
                             .first_seconds = 1,
                             .last_seconds = 1},
                            fires ? Process{.failures = {offender}} : Process{});
       }},
      {"invalid-argument", Proven,
       [](Workstation& machine, bool fires) {
         if (!fires)
           return machine.run({.kind = CallFailure{status::invalid_value},
                               .call = "cuLaunchKernel",
                               .messages = {"Grid Dimension X must be nonzero"}});
         return machine.run(
             {.kind = CallFailure{.status = status::invalid_value, .arguments = {{"destination", "NULL"}}},
              .call = "cuMemcpyHtoD"});
       }},
      {"library-internal-error", Likely,
       [](Workstation& machine, bool fires) {
         return machine.run({.kind = CallFailure{status::not_found},
                             .call = "cuModuleGetFunction",
                             .stack = {{"/usr/lib64/libcudnn.so.7"}},
                             .count = fires ? 36U : 1U});
       }},
      {"unexplained", Possible,
       [](Workstation& machine, bool fires) {
         return machine.run(
             {.kind = CallFailure{fires ? 205 : status::invalid_handle}, .call = "cuGraphicsMapResources"});
       }},
  };
}

}  // namespace cuwhy::testing

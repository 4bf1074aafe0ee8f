#include "rules/example.hpp"

namespace cuwhy::testing {

std::vector<Example> process_examples() {
  using enum Confidence;
  return {
      {"devices-hidden", Proven,
       [](Workstation& machine, bool fires) {
         machine.variables["CUDA_VISIBLE_DEVICES"] = fires ? "1" : "0";
         machine.init = [=](const ChildRequest& probe) {
           return fires && !probe.environment.contains("CUDA_VISIBLE_DEVICES") ? 0 : status::no_device;
         };
         return machine.run_failing_init(status::no_device);
       }},
      {"invalid-device-ordinal", Proven,
       [](Workstation& machine, bool fires) {
         machine.variables["LOCAL_RANK"] = "2";
         return machine.run({.kind = CallFailure{.status = status::invalid_device, .arguments = {{"device", "2"}}},
                             .call = "cuDeviceGet"},
                            {.device_count = fires ? 2 : 3});
       }},
      {"address-space-limit", Proven,
       [](Workstation& machine, bool fires) {
         machine.init = [](const ChildRequest& probe) {
           return probe.command.back() == "raise-limit" ? 0 : status::out_of_memory;
         };
         Failure failure{.kind = CallFailure{status::out_of_memory}, .call = "cuInit"};
         if (fires) failure.address_limit = 8 * gibibyte;
         return machine.run(failure);
       }},
      {"fork-after-init", Proven,
       [](Workstation& machine, bool fires) {
         return machine.run(
             {.kind = CallFailure{status::not_initialized}, .call = fires ? "cuCtxGetCurrent" : "cuInit"},
             {.pid = 101,
              .parent_pid = 100,
              .forked_after_init = fires,
              .init_stack = {{"/home/ada/app", 0, "count_gpus()", "/home/ada/app.cu", 4}},
              .exit_status = 1});
       }},
      {"call-after-shutdown", Proven,
       [](Workstation& machine, bool fires) {
         // In the near miss the program was already leaving with an error of its own.
         const Stack stack{{"/home/ada/app", 0, "Pool::~Pool()", "/home/ada/pool.cu", 30},
                           {"/lib/libc.so.6", 0, "exit"}};
         return machine.run({.kind = CallFailure{status::deinitialized}, .call = "cuMemFree", .stack = stack},
                            {.exit_status = fires ? 0 : 1});
       }},
  };
}

}  // namespace cuwhy::testing

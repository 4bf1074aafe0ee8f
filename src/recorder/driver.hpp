// The loaded libcuda, and the few questions that the recorder asks it after a call has failed.
#pragma once

#include "recorder/kernel_names.hpp"
#include "recorder/modules.hpp"
#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {

void adopt_driver(const SlowPath& slow, const Module& driver);

// Not to be kept, since a program can unload one driver and load another.
class DriverFunction {
 public:
  explicit DriverFunction(std::string_view name);

  // Whether it exists and succeeds.
  template <typename... Arguments>
  bool operator()(Arguments... arguments) const {
    return address_ != 0 && pointer_at<int(Arguments...)>(address_)(arguments...) == 0;
  }

 private:
  Word address_ = 0;
};

// A runtime can make a GPU's primary context current through a private table, so the driver is asked, unless there is
// only one GPU and its context is known.
void refresh_current_context();

// Whether the address is in the adopted driver's code.
bool in_driver(Word address);

// Asks for the driver's log lines, which drivers for CUDA 12.9 and later deliver on the thread that caused them.
// Unlike CUDA_LOG_FILE this is bounded, and leaves the user's own setting alone.
void subscribe_to_driver_log(const SlowPath& slow);

// These two give 0 if the driver cannot be asked.
int current_capability(const SlowPath& slow);
std::uint64_t free_device_memory(const SlowPath& slow);
void describe_current_device(const SlowPath& slow, int failed_status, wire::Device& device);
void read_launch_limits(const SlowPath& slow, Word kernel, int ordinal, wire::LaunchShape& shape);

}  // namespace cuwhy::recorder

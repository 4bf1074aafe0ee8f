// Starts CUDA before any library does, with a deadline, and says why if it cannot.
#pragma once

#include <array>
#include <chrono>
#include <future>
#include <memory>
#include <system_error>
#include <thread>

#include "detail/start_causes.hpp"

struct CUctx_st;  // NOLINT(readability-identifier-naming): the driver's name

namespace cuwhy {

struct StartOptions {
  int device = 0;
  std::chrono::milliseconds deadline{30000};  // for all attempts together
  int attempts = 3;
  std::chrono::milliseconds pause{500};  // between attempts
};

struct StartedDevice {
  int ordinal = 0;
  std::string name;
  int capability = 0;           // 10 * major + minor
  CUctx_st* context = nullptr;  // the device's primary context, which the runtime uses too
};

struct StartResult {
  explicit operator bool() const { return cause.empty(); }

  StartedDevice device;
  std::string cause;    // an id from `cuwhy causes`; empty on success
  std::string message;  // a sentence for the user
  int status = 0;       // the CUresult, if a call failed
  int attempts = 0;
  // After a timeout, a detached thread may still hold the driver's or the loader's locks. Stop using CUDA, keep the
  // library that called `start` loaded, and end the process with _Exit, since exit handlers can wait for ever.
  bool timed_out = false;
};

namespace detail {

class Starter {
 public:
  explicit Starter(const StartOptions& options)
      : options_(options), end_(std::chrono::steady_clock::now() + options.deadline) {}

  StartResult run() {
    StartResult result;
    for (int attempt = 1;; ++attempt) {
      result = {};
      result.attempts = attempts_ = attempt;
      const bool worth_retrying = try_once(result);
      if (!worth_retrying || attempt >= options_.attempts || std::chrono::steady_clock::now() + options_.pause >= end_)
        return result;
      std::this_thread::sleep_for(options_.pause);
    }
  }

  [[nodiscard]] StartResult after_timeout() const {
    StartResult result;
    const char* call = call_;
    result.cause = call == nullptr ? "loader-lock-deadlock" : "unexplained";
    result.message =
        call == nullptr
            ? "the driver could not be loaded in time, probably because a library's constructor holds the loader's "
              "lock and waits for this thread"
            : std::string(call) + " did not return in time; `cuwhy attach` on this process shows where it waits";
    result.attempts = attempts_;
    result.timed_out = true;
    return result;
  }

 private:
  // Returns whether another attempt could end differently.
  bool try_once(StartResult& result) {
    if (driver_library() == nullptr) {
      result.cause = "driver-not-installed";
      result.message = std::string(driver_name) +
                       " cannot be loaded: there is no NVIDIA GPU, no driver, or a container was not given them; "
                       "`cuwhy doctor` tells which";
      return false;
    }
    int handle = 0;
    StartedDevice& device = result.device;
    if (step(result, "cuInit", 0U) && step(result, "cuDeviceGet", &handle, options_.device) &&
        step(result, "cuDevicePrimaryCtxRetain", &device.context, handle)) {
      describe(handle, device);
      return false;
    }
    const StartCause cause = cause_of_start_failure(call_.load(), result.status);
    result.cause = cause.id;
    result.message = std::string(cause.sentence) + " (" + describe_failure(call_, result.status) + ")";
    return cause.can_pass;
  }

  template <typename... Arguments>
  bool step(StartResult& result, const char* name, Arguments... arguments) {
    const DriverFunction function(name);
    call_ = name;
    result.status = function(arguments...);
    return result.status == 0;
  }

  void describe(int handle, StartedDevice& device) const {
    constexpr int capability_major = 75;
    constexpr int capability_minor = 76;
    std::array<char, 256> name{};
    int major = 0;
    int minor = 0;
    const DriverFunction get_attribute("cuDeviceGetAttribute");
    DriverFunction("cuDeviceGetName")(name.data(), static_cast<int>(name.size() - 1), handle);
    get_attribute(&major, capability_major, handle);
    get_attribute(&minor, capability_minor, handle);
    device.ordinal = options_.device;
    device.name = name.data();
    device.capability = 10 * major + minor;
  }

  StartOptions options_;
  std::chrono::steady_clock::time_point end_;
  std::atomic<const char*> call_{};  // the latest driver call; null while the driver is being loaded
  std::atomic<int> attempts_{};
};

inline StartResult start_with_deadline(const StartOptions& options) {
  const auto starter = std::make_shared<Starter>(options);
  std::packaged_task<StartResult()> task([starter] { return starter->run(); });
  std::future<StartResult> outcome = task.get_future();
  std::thread helper;
  try {
    helper = std::thread(std::move(task));
  } catch (const std::system_error&) {
    return starter->run();
  }
  if (outcome.wait_for(options.deadline) != std::future_status::ready) {
    helper.detach();
    return starter->after_timeout();
  }
  helper.join();
  return outcome.get();
}

}  // namespace detail

// On success the device's primary context is current on the calling thread, and stays alive for good.
// A constructor under dlopen gets no deadline, since a helper thread would deadlock. A call from DllMain fails.
[[nodiscard]] inline StartResult start(const StartOptions& options = {}) {
  const bool holds_lock = detail::holds_loader_lock();
  StartResult result;
  if (holds_lock && !detail::can_start_under_loader_lock) {
    result.cause = "loader-lock-deadlock";
    result.message =
        "CUDA cannot start in DllMain or in a DLL's static constructor; start it in a function that is called after "
        "loading";
    return result;
  }
  result = holds_lock ? detail::Starter(options).run() : detail::start_with_deadline(options);
  if (result) detail::DriverFunction("cuCtxSetCurrent")(result.device.context);
  return result;
}

}  // namespace cuwhy

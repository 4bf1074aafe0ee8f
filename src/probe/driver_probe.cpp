#include <fmt/format.h>

#include "base/text.hpp"
#include "facts/json.hpp"
#include "host/driver_access.hpp"
#include "host/host.hpp"
#include "host/output.hpp"
#include "knowledge/uuid.hpp"
#include "probe/probes.hpp"

namespace cuwhy {
namespace {

// As PTX, the driver compiles it for any GPU, and building cuwhy needs no toolkit.
std::string marking_kernel(int capability) {
  return fmt::format(R"(.version 4.0
.target sm_{}
.address_size 64
.visible .entry mark(.param .u64 where, .param .u32 what) {{
  .reg .u64 %address;
  .reg .u32 %value;
  ld.param.u64 %address, [where];
  ld.param.u32 %value, [what];
  st.u32 [%address], %value;
  ret;
}}
)",
                     capability >= 50 ? 50 : 30);
}

class DriverProbe {
 public:
  void run(const DriverProbeOptions& options) {
    if (options.raise_address_limit) raise_address_space_limit();
    probe_.process.pid = own_process_id();
    if (start(options.library)) {
      for (int ordinal = 0; ordinal < probe_.process.device_count.value_or(0); ++ordinal)
        try_gpu(ordinal, options.run_kernels);
    }
    announce("");
  }

 private:
  void announce(std::string_view call) {
    probe_.unfinished_call = before(call, "_");
    print(Stream::Output, save_line(probe_));
  }

  void fail(Failure failure) {
    failure.call = probe_.unfinished_call;

    if (address_space_limit() != 0) failure.address_limit = address_space_limit();
    if (!probe_.gpus.empty()) failure.device = probe_.gpus.back().device;
    probe_.process.failures.push_back(std::move(failure));
  }

  template <typename... Arguments>
  bool step(const char* function, Arguments... arguments) {
    announce(function);
    const int status = driver_->call(function, arguments...);
    if (status == SharedLibrary::missing_function) {
      fail({.messages = {"the library has no such function"}});
    } else if (status != 0) {
      fail({CallFailure{status}});
    }
    return status == 0;
  }

  bool start(const std::string& library) {
    announce(SharedLibrary::open_call);
    driver_ = SharedLibrary::open(library);
    if (!driver_) {
      fail(load_failure(library, driver_.error().message));
      return false;
    }
    Process& process = probe_.process;
    process.driver.emplace().path = driver_->path();
    driver_->call("cuDriverGetVersion", &probe_.cuda_version);
    process.called_init = true;
    process.started = step("cuInit", 0U);
    int count = 0;
    if (process.started && step("cuDeviceGetCount", &count)) process.device_count = count;
    return process.started;
  }

  Device describe(int ordinal, int handle) {
    constexpr int capability_major = 75;
    constexpr int capability_minor = 76;
    std::array<char, 128> name{};
    std::array<std::uint8_t, 16> uuid{};
    int major = 0;
    int minor = 0;
    driver_->call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), handle);
    driver_->call("cuDeviceGetUuid", uuid.data(), handle);
    driver_->call("cuDeviceGetAttribute", &major, capability_major, handle);
    driver_->call("cuDeviceGetAttribute", &minor, capability_minor, handle);
    return {.ordinal = ordinal, .name = name.data(), .uuid = gpu_uuid_text(uuid), .capability = 10 * major + minor};
  }

  void try_gpu(int ordinal, bool with_kernel) {
    int handle = 0;
    void* context = nullptr;
    if (!step("cuDeviceGet", &handle, ordinal)) return;
    ProbedGpu& gpu = probe_.gpus.emplace_back();
    gpu.device = describe(ordinal, handle);
    if (!with_kernel || !step("cuDevicePrimaryCtxRetain", &context, handle) || !step("cuCtxSetCurrent", context))
      return;
    ++probe_.process.contexts;
    std::uint64_t free = 0;
    std::uint64_t total = 0;
    if (driver_->call("cuMemGetInfo_v2", &free, &total) == 0) {
      gpu.device.free_bytes = free;
      gpu.device.total_bytes = total;
    }
    gpu.ran_kernel = run_kernel(gpu.device.capability);
    if (ordinal + 1 < probe_.process.device_count) driver_->call("cuDevicePrimaryCtxRelease", handle);
  }

  bool run_kernel(int capability) {
    std::uint64_t where = 0;
    std::uint32_t written = 0xC0DA;
    std::uint32_t read_back = 0;
    std::array<void*, 2> arguments{&where, &written};
    void* module = nullptr;
    void* kernel = nullptr;
    void* const none = nullptr;
    const bool ran = step("cuModuleLoadData", &module, marking_kernel(capability).c_str()) &&
                     step("cuModuleGetFunction", &kernel, module, "mark") &&
                     step("cuMemAlloc_v2", &where, sizeof written) &&
                     step("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, none, arguments.data(), none) &&
                     step("cuMemcpyDtoH_v2", &read_back, where, sizeof read_back);
    if (ran && read_back != written) {
      fail({.messages = {fmt::format("a kernel wrote {:#x}, but {:#x} came back", written, read_back)}});
    }
    return ran && read_back == written;
  }

  Result<SharedLibrary> driver_ = Error{};
  Probe probe_;
};

}  // namespace

void probe_driver(const DriverProbeOptions& options) { DriverProbe().run(options); }

}  // namespace cuwhy

#include "recorder/driver.hpp"

#include "recorder/attachment.hpp"
#include "recorder/failures.hpp"
#include "recorder/launches.hpp"
#include "recorder/process.hpp"

namespace cuwhy::recorder {
namespace {

// CUdevice_attribute and CUfunction_attribute, from cuda.h.
enum DeviceAttribute : int {
  MaxThreadsPerBlock = 1,
  MaxBlockDimX = 2,
  MaxGridDimX = 5,
  KernelExecTimeout = 17,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  MaxSharedMemoryOptIn = 97,
};
enum KernelAttribute : int { MaxThreads = 0, StaticSharedBytes = 1, Registers = 4, MaxDynamicSharedBytes = 8 };

constinit std::atomic<Word> driver_code_begin{};
constinit std::atomic<Word> driver_code_size{};
constinit std::atomic<bool> subscribed{};
constinit std::atomic<int (*)(Word*)> get_current_context{};

template <typename... Arguments>
bool ask_driver(std::string_view name, Arguments... arguments) {
  return DriverFunction(name)(arguments...);
}

int device_attribute(int attribute, int ordinal) {
  int value = 0;
  return ask_driver("cuDeviceGetAttribute", &value, attribute, ordinal) ? value : 0;
}

int kernel_attribute(int attribute, Word kernel, KernelKind kind, int ordinal) {
  int value = 0;
  const bool known = kind == KernelKind::Kernel ? ask_driver("cuKernelGetAttribute", &value, attribute, kernel, ordinal)
                                                : ask_driver("cuFuncGetAttribute", &value, attribute, kernel);
  return known ? value : 0;
}

void on_driver_log(void* /*data*/, int level, const char* message, std::size_t length) {
  constexpr int error_level = 0;
  if (this_thread.in_recorder || message == nullptr) return;
  const SlowPath slow;
  const std::string_view line(message, length);
  if (this_thread.call_depth > 0) {
    if (this_thread.log_call != this_thread.calls) this_thread.log[0] = '\0';
    this_thread.log_call = this_thread.calls;
    append_line(this_thread.log, line);
  } else if (level == error_level) {
    record_failure(slow, {.origin = wire::Origin::DriverLog, .log = line});
  }
}

}  // namespace

void adopt_driver(const SlowPath& slow, const Module& driver) {
  const Elf64_Phdr* code = driver.segment_at(PT_LOAD, driver.find_function("cuInit"));
  if (code == nullptr) return;
  driver_code_begin = driver.bias() + code->p_vaddr;
  driver_code_size = code->p_memsz;
  get_current_context = pointer_at<int(Word*)>(driver.find_function("cuCtxGetCurrent"));
  note_driver_path(slow, driver.intern_path());
  note_driver_loaded(slow);
}

DriverFunction::DriverFunction(std::string_view name) {
  if (const std::optional<Module> driver = module_containing(driver_code_begin)) address_ = driver->find_function(name);
}

void refresh_current_context() {
  const wire::Process* process = claimed_process.load(std::memory_order_relaxed);
  if (this_thread.context() != 0 && process != nullptr && process->device_count.load(std::memory_order_relaxed) == 1)
    return;
  Word context = 0;
  auto* ask = get_current_context.load(std::memory_order_relaxed);
  if (ask != nullptr && ask(&context) == 0) this_thread.contexts[this_thread.context_depth] = context;
}

bool in_driver(Word address) { return address - driver_code_begin < driver_code_size; }

void subscribe_to_driver_log(const SlowPath& /*slow*/) {
  void* subscription = nullptr;
  if (!subscribed.exchange(true)) ask_driver("cuLogsRegisterCallback", &on_driver_log, Word{0}, &subscription);
}

int current_capability(const SlowPath& /*slow*/) {
  int ordinal = 0;
  if (this_thread.context() == 0 || !ask_driver("cuCtxGetDevice", &ordinal)) return 0;
  return 10 * device_attribute(CapabilityMajor, ordinal) + device_attribute(CapabilityMinor, ordinal);
}

std::uint64_t free_device_memory(const SlowPath& /*slow*/) {
  std::uint64_t free = 0;
  std::uint64_t total = 0;
  return !any_capture_open() && this_thread.context() != 0 && ask_driver("cuMemGetInfo_v2", &free, &total) ? free : 0;
}

void describe_current_device(const SlowPath& /*slow*/, int failed_status, wire::Device& device) {
  constexpr int out_of_memory = 2;
  constexpr int launch_timeout = 702;
  if (!ask_driver("cuCtxGetDevice", &device.ordinal)) return;
  std::array<char, 128> name{};
  if (!ask_driver("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device.ordinal)) return;
  device.name = intern(name.data());
  device.capability =
      10 * device_attribute(CapabilityMajor, device.ordinal) + device_attribute(CapabilityMinor, device.ordinal);
  ask_driver("cuDeviceGetUuid", device.uuid.data(), device.ordinal);
  // These two enter the kernel module, so they are asked only where they decide something.
  if (failed_status == launch_timeout) device.has_watchdog = device_attribute(KernelExecTimeout, device.ordinal);
  if (failed_status == out_of_memory && !any_capture_open()) {
    ask_driver("cuMemGetInfo_v2", &device.free_bytes, &device.total_bytes);
  }
}

void read_launch_limits(const SlowPath& /*slow*/, Word kernel, int ordinal, wire::LaunchShape& shape) {
  for (std::size_t axis = 0; axis < shape.grid.size(); ++axis) {
    shape.max_block[axis] = device_attribute(MaxBlockDimX + static_cast<int>(axis), ordinal);
    shape.max_grid[axis] = device_attribute(MaxGridDimX + static_cast<int>(axis), ordinal);
  }
  shape.device_max_threads = device_attribute(MaxThreadsPerBlock, ordinal);
  shape.device_max_shared_bytes = device_attribute(MaxSharedMemoryOptIn, ordinal);
  const KernelKind kind = find_kernel(kernel).kind;
  if (kind != KernelKind::Function && kind != KernelKind::Kernel) return;  // the driver would dereference a bad handle
  shape.kernel_max_threads = kernel_attribute(MaxThreads, kernel, kind, ordinal);
  shape.kernel_max_shared_bytes = kernel_attribute(MaxDynamicSharedBytes, kernel, kind, ordinal);
  shape.kernel_static_shared_bytes = kernel_attribute(StaticSharedBytes, kernel, kind, ordinal);
  shape.kernel_registers = kernel_attribute(Registers, kernel, kind, ordinal);
}

}  // namespace cuwhy::recorder

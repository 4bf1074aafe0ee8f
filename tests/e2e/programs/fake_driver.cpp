// A stand-in for libcuda.so.1 or nvcuda.dll that behaves as the real one was seen to, on one imaginary GPU.
// FAKE_CUDA scripts it: "cuInit=100,cuMemAlloc=2". A status can also be "hang", "slow", "jit" or "crash".
// With "counting=1", allocations get addresses of their own and use up the memory.
// A kernel whose name holds "faulty" or "asserting" spoils the context at the next synchronisation.

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuwhy/detail/driver.hpp>
#include <string>

#include "fake_gpu.hpp"
#include "fake_graphs.hpp"
#include "fake_memory.hpp"

namespace {

using cuwhy::detail::find_function;
using cuwhy::detail::open_library;
using LogCallback = void (*)(void*, int, const char*, std::size_t);

pid_t started_in = 0;
bool shut_down = false;
std::atomic<int> pending_fault = 0;
std::atomic<int> sticky = 0;
LogCallback log_callback = nullptr;
std::uint32_t last_written = 0;

int refuse(int status, const char* reason) {
  if (log_callback != nullptr) log_callback(nullptr, 0, reason, std::strlen(reason));
  return status;
}

// As the real driver does for CUDA_LOG_FILE.
int logged(const char* call, int status) {
  const char* path = std::getenv("CUDA_LOG_FILE");
  std::FILE* log = path != nullptr && status != 0 ? std::fopen(path, "a") : nullptr;
  if (log == nullptr) return status;
  std::fprintf(log, "[09:14:31.853][7][CUDA][E] Returning %d (CUDA_ERROR) from %s\n", status, call);
  std::fclose(log);
  return status;
}

int scripted(const std::string& call) {
  const char* script = std::getenv("FAKE_CUDA");
  const char* entry = script != nullptr ? std::strstr(script, (call + "=").c_str()) : nullptr;
  if (entry == nullptr) return 0;
  const char* value = entry + call.size() + 1;
  while (*value == 'h') sleep(1000);
  if (*value == 'c') std::abort();
  if (*value == 's') sleep(2);
  if (*value == 'j') reinterpret_cast<void (*)(int)>(find_function(open_library(COMPILER_LIBRARY), "compile_for"))(30);
  return logged(call.c_str(), std::atoi(value));
}

int enter(const std::string& call) {
  if (shut_down) return 4;
  if (started_in != getpid()) return 3;
  return sticky != 0 ? sticky.load() : scripted(call);
}

template <typename T>
int give(const std::string& call, T* place, T value) {
  const int status = enter(call);
  if (status == 0 && place != nullptr) *place = value;
  return status;
}

int synchronise(const std::string& call) {
  const int fault = pending_fault;
  if (fault == 0 || scripted(call) != 0 || sticky.exchange(fault) != 0) return enter(call);
  fault == 700 ? query_fault() : print_assertion("void asserting(int *)");
  return enter(call);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the driver's names
extern "C" {

int cuInit(unsigned /*flags*/) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && visible[0] != '0')
    return logged("cuInit", refuse(100, "Unable to enumerate any CUDA-capable devices"));
  if (const int status = scripted("cuInit")) return status;
  if (started_in != 0) return started_in == getpid() ? 0 : 3;
  started_in = getpid();
  return std::atexit([] { shut_down = true; });
}

int cuDriverGetVersion(int* version) {
  const int scripted_version = scripted("version");
  *version = scripted_version != 0 ? scripted_version : 12080;
  return 0;
}

int cuGetProcAddress_v2(const char* name, cuwhy::detail::AnyFunction* function, int /*version*/,
                        std::uint64_t /*flags*/, int* /*why*/) {
  if (function == nullptr) return 1;
  void* self = cuwhy::detail::driver_library();
  *function = find_function(self, (std::string(name) + "_v2").c_str());
  if (*function == nullptr) *function = find_function(self, name);
  return *function != nullptr ? 0 : 500;
}

int cuLogsRegisterCallback(LogCallback callback, void* /*data*/, void** /*handle*/) {
  log_callback = callback;
  return 0;
}

int cuDeviceGetCount(int* count) { return give("cuDeviceGetCount", count, 1); }
int cuDeviceGet(int* device, int ordinal) { return ordinal != 0 ? 101 : give("cuDeviceGet", device, 0); }
int cuCtxGetDevice(int* device) { return give("cuCtxGetDevice", device, 0); }
int cuCtxSetCurrent(void* /*context*/) { return enter("cuCtxSetCurrent"); }
int cuCtxSynchronize() { return synchronise("cuCtxSynchronize"); }
int cuStreamSynchronize(void* stream) { return stream == nullptr ? cuCtxSynchronize() : enter("cuStreamSynchronize"); }
int cuStreamQuery(void* /*stream*/) { return 600; }
int cuMemFree_v2(std::uint64_t pointer) {
  give_back(pointer);
  return enter("cuMemFree");
}
int cuModuleLoadData(void** module, const void* /*image*/) { return give<void*>("cuModuleLoadData", module, &sticky); }

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  static int refusals = scripted("busy");
  if (refusals-- > 0) return 46;
  return give<void*>("cuDevicePrimaryCtxRetain", context, &last_written);
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "Fake GPU", static_cast<std::size_t>(size));
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  *value = attribute <= 3 ? 1024 : 65535;
  const int major = scripted("major");
  if (attribute == 75) *value = major != 0 ? major : 8;
  if (attribute == 76) *value = major != 0 ? scripted("minor") : 6;
  return 0;
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *total = total_memory;
  *free = free_memory();
  return 0;
}

int cuMemAlloc_v2(std::uint64_t* pointer, std::size_t bytes) {
  if (scripted("counting") != 0) return take_memory(pointer, bytes);
  return bytes > total_memory ? 2 : give<std::uint64_t>("cuMemAlloc", pointer, bytes < 4096 ? 0x7000 : 0x3'0000'0000);
}

int cuMemcpyHtoD_v2(std::uint64_t to, const void* /*from*/, std::size_t /*bytes*/) {
  return to == 0 ? refuse(1, "Null address specified") : enter("cuMemcpyHtoD");
}

int cuMemcpyDtoH_v2(void* to, std::uint64_t /*from*/, std::size_t /*bytes*/) {
  std::memcpy(to, &last_written, sizeof last_written);
  return synchronise("cuMemcpyDtoH");
}

int cuModuleGetFunction(void** function, void* /*module*/, const char* name) {
  const int status = enter("cuModuleGetFunction");
  if (status == 0) *function = strdup(name);
  return status;
}

int cuFuncSetAttribute(void* /*function*/, int /*attribute*/, int value) {
  return value > 65535 ? refuse(1, "Requested dynamic shared memory size is larger than limit") : 0;
}

int cuLaunchKernel(const char* function, unsigned /*grid_x*/, unsigned /*grid_y*/, unsigned /*grid_z*/,
                   unsigned block_x, unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared*/, void* stream,
                   void** arguments, void** /*extra*/) {
  if (block_x > 1024) return 1;
  capture_launch(function);
  count_launch(stream, pending_fault != 0);
  if (std::strstr(function, "faulty") != nullptr) pending_fault = 700;
  if (std::strstr(function, "asserting") != nullptr) pending_fault = 710;
  if (arguments != nullptr) last_written = *static_cast<std::uint32_t*>(arguments[1]);
  return std::getenv("CUDA_LAUNCH_BLOCKING") != nullptr ? synchronise("cuLaunchKernel") : enter("cuLaunchKernel");
}

// No real function is this wide. It shows that a trampoline passes everything on.
int cuFakeWide(int a, float b, long c, long d, long e, long f, long g, long h, long i, long j, double k, long l, long m,
               long n, long o, long p, long q, long r, double* sum) {
  *sum =
      static_cast<double>(a + c + d + e + f + g + h + i + j + l + m + n + o + p + q + r) + static_cast<double>(b) + k;
  return 0;
}

// What the real runtime does through a private table: log an error without a failing call.
void fakeRuntimeRefusal(const char* reason) { refuse(0, reason); }
}
// NOLINTEND(readability-identifier-naming)

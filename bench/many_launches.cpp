// Built with DRIVER this is a driver that does nothing. Otherwise it launches, allocates and frees through one as
// often as it is told to.
#include <array>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming): the driver's names
#ifdef DRIVER
extern "C" int cuInit(...) { return 0; }
extern "C" int cuLaunchKernel(...) { return 0; }
extern "C" int cuMemFree_v2(...) { return 0; }
extern "C" int cuDeviceGetCount(int* count) { return (*count = 1) - 1; }
extern "C" int cuMemAlloc_v2(long* address, long bytes) {
  static long next = 0;
  *address = next += bytes;
  return 0;
}
#else
extern "C" int cuInit(...);
extern "C" int cuLaunchKernel(...);
extern "C" int cuMemFree_v2(...);
extern "C" int cuDeviceGetCount(...);
extern "C" int cuMemAlloc_v2(...);

int main(int /*count*/, char** words) {
  int gpus = 0;
  cuInit(0);
  cuDeviceGetCount(&gpus);
  std::array<long, 1000> live{};
  for (long left = std::atol(words[1]); left > 0; --left) {
    long& block = live[static_cast<std::size_t>(left) % live.size()];
    cuMemFree_v2(block);
    cuMemAlloc_v2(&block, 512 + left % 4099 * 512);
    cuLaunchKernel(0x1000 + left % 64 * 8, 1, 1, 1, 1, 1, 1, 0, 0L, nullptr, nullptr);
  }
}
#endif
// NOLINTEND(readability-identifier-naming)

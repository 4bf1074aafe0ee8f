// Built with DRIVER this is a driver that does nothing. Otherwise it launches through one as often as it is told to.
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming): the driver's names
#ifdef DRIVER
extern "C" int cuInit(...) { return 0; }
extern "C" int cuLaunchKernel(...) { return 0; }
#else
extern "C" int cuInit(...);
extern "C" int cuLaunchKernel(...);

int main(int /*count*/, char** words) {
  cuInit(0);
  for (long left = std::atol(words[1]); left > 0; --left)
    cuLaunchKernel(0x1000 + left % 64 * 8, 1, 1, 1, 1, 1, 1, 0, 0L, nullptr, nullptr);
}
#endif
// NOLINTEND(readability-identifier-naming)

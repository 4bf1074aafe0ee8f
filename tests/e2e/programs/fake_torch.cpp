// Built with CORE this stands in for PyTorch's libc10.so. Otherwise it stands in for libc10_cuda.so, and makes the
// calls of its caching allocator as a test tells it to.
#include <cstdint>

void report_usage(long address, long bytes, long allocated, long reserved,
                  long device) asm("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
void report_failure(long bytes, long allocated, long reserved,
                    long device) asm("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");

#ifdef CORE
namespace {
int reports = 0;
}  // namespace

void report_usage(long /*address*/, long /*bytes*/, long /*allocated*/, long /*reserved*/, long /*device*/) {
  ++reports;
}
void report_failure(long /*bytes*/, long /*allocated*/, long /*reserved*/, long /*device*/) { ++reports; }
extern "C" int reports_to_profiler() { return reports; }
#else
extern "C" {
int cuMemAlloc_v2(std::uint64_t*, long);  // NOLINT(readability-identifier-naming): the driver's name

int segment(long bytes) {
  std::uint64_t address = 0;
  return cuMemAlloc_v2(&address, bytes);
}
void tensor(long address, long bytes) { report_usage(address, bytes, 0, 0, 1); }
void give_up(long bytes) { report_failure(bytes, 0, 0, 1); }
}
#endif

#include "fake_memory.hpp"

#include <map>

namespace {

// Exit handlers still free memory, so this is never destroyed.
auto& taken = *new std::map<std::uint64_t, std::uint64_t>;
std::uint64_t used = 0;
std::uint64_t next_address = 0x5'0000'0000;

}  // namespace

std::uint64_t free_memory() { return total_memory - used; }

int take_memory(std::uint64_t* address, std::uint64_t bytes) {
  if (bytes > free_memory()) return 2;
  *address = next_address;
  next_address += bytes;
  taken[*address] = bytes;
  used += bytes;
  return 0;
}

void give_back(std::uint64_t address) {
  if (const auto block = taken.extract(address)) used -= block.mapped();
}

// NOLINTBEGIN(readability-identifier-naming): the driver's names
extern "C" {
int cuDeviceTotalMem_v2(std::uint64_t* bytes, int /*device*/) {
  *bytes = total_memory;
  return 0;
}
int cuMemAllocAsync(std::uint64_t* address, std::uint64_t bytes) { return take_memory(address, bytes); }
int cuMemAllocManaged(std::uint64_t* address, std::uint64_t bytes) { return take_memory(address, bytes); }
int cuMemCreate(std::uint64_t* handle, std::uint64_t bytes) { return take_memory(handle, bytes); }
int cuMemMap() { return 0; }
int cuMemUnmap() { return 0; }
int cuMemRelease() { return 0; }
int cuDevicePrimaryCtxReset_v2() { return 0; }
}
// NOLINTEND(readability-identifier-naming)

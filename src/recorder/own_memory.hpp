// Reads this process's memory where a pointer may be bad, as any in the driver's private structures may.
#pragma once

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <optional>

#include "recorder/arch.hpp"

namespace cuwhy::recorder {

inline bool copy_if_mapped(Word address, void* into, std::size_t size) {
  const iovec local{into, size};
  const iovec remote{pointer_at<void>(address), size};
  return syscall(SYS_process_vm_readv, long{getpid()}, &local, 1L, &remote, 1L, 0L) == static_cast<long>(size);
}

template <typename T = Word>
std::optional<T> read_if_mapped(Word address) {
  T value{};
  return copy_if_mapped(address, &value, sizeof value) ? std::optional(value) : std::nullopt;
}

// The address must be known to be good.
template <typename T = Word>
T read_at(Word address) {
  T value;
  __builtin_memcpy(&value, pointer_at<const void>(address), sizeof value);
  return value;
}

}  // namespace cuwhy::recorder

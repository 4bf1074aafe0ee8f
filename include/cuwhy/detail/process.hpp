// The checks of the calling process that <cuwhy/start.hpp> needs, for Linux and Windows.
#pragma once

#include <cstdint>
#include <string_view>

#include "driver.hpp"

#ifndef _WIN32
#include <link.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

#include <fstream>
#include <sstream>
#endif

namespace cuwhy::detail {

#ifdef _WIN32

inline constexpr bool can_start_under_loader_lock = false;

inline bool holds_loader_lock() {
  constexpr std::size_t loader_lock_in_process_block = 0x110;
  void* system = GetModuleHandleA("ntdll.dll");
  const auto process_block = reinterpret_cast<char* (*)()>(find_function(system, "RtlGetCurrentPeb"));
  const auto is_ours =
      reinterpret_cast<unsigned char (*)(void*)>(find_function(system, "RtlIsCriticalSectionLockedByThread"));
  return process_block != nullptr && is_ours != nullptr &&
         is_ours(*reinterpret_cast<void**>(process_block() + loader_lock_in_process_block)) != 0;
}

inline bool is_forked_child() { return false; }
inline bool has_address_space_limit() { return false; }

#else

inline constexpr bool can_start_under_loader_lock = true;

// Looks for ld.so on the stack, where it appears only while it runs constructors or destructors.
inline bool holds_loader_lock() {
  const auto is_in_loader = [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
    const std::string_view path = module->dlpi_name;
    if (path.substr(path.rfind('/') + 1, 3) != "ld-") return 0;
    for (int index = 0; index < module->dlpi_phnum; ++index) {
      const auto& segment = module->dlpi_phdr[index];
      if (*static_cast<std::uintptr_t*>(data) - (module->dlpi_addr + segment.p_vaddr) < segment.p_memsz) return 1;
    }
    return 0;
  };
  struct Search {
    int (*test)(dl_phdr_info*, std::size_t, void*);
    bool found;
  } search{is_in_loader, false};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& state = *static_cast<Search*>(data);
        std::uintptr_t address = _Unwind_GetIP(frame);
        state.found = dl_iterate_phdr(state.test, &address) != 0;
        return state.found ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.found;
}

inline const pid_t loaded_in_process = getpid();

// Comparing process ids misses a fork made before this code was loaded, so the kernel's fork flag is read too.
inline bool is_forked_child() {
  constexpr unsigned forked_without_exec = 0x40;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  unsigned flags = 0;
  for (int skipped = 0; skipped < 6; ++skipped) fields >> line;
  fields >> flags;
  return (flags & forked_without_exec) != 0 || (loaded_in_process != 0 && loaded_in_process != getpid());
}

inline bool has_address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

#endif

}  // namespace cuwhy::detail

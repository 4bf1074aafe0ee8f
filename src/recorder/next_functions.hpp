// The functions that the recorder's exports stand in front of: libc's, or a sanitizer's.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace cuwhy::recorder {

struct NextFunctions {
  std::atomic<void* (*)(void*, const char*)> symbol;
  std::atomic<void* (*)(const char*, int)> open;
  std::atomic<int (*)(void*)> close;
  std::atomic<char* (*)()> error;
  std::atomic<int (*)(const void*, Dl_info*)> address;
  std::atomic<int (*)(const void*, Dl_info*, void**, int)> address_with_extra;
  std::atomic<void (*)(int)> posix_exit;
  std::atomic<void (*)(int)> c_exit;
};

const NextFunctions& next_functions();

}  // namespace cuwhy::recorder

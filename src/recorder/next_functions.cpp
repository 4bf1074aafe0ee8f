#include "recorder/next_functions.hpp"

#include "recorder/arch.hpp"

namespace cuwhy::recorder {

// All are found together, because a later look-up would wipe out an error that the program is about to read.
const NextFunctions& next_functions() {
  static constinit NextFunctions next{};
  if (next.symbol.load(std::memory_order_acquire) != nullptr) return next;
  using Dlsym = decltype(next.symbol)::value_type;
  Dlsym symbol = nullptr;
  for (const char* version : dlsym_versions) {
    if (symbol == nullptr) symbol = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", version));
  }
  if (symbol == nullptr) __builtin_unreachable();  // glibc has had one of these versions since this CPU's first port
  const auto find = [symbol]<typename Function>(std::atomic<Function>& place, const char* name) {
    place = reinterpret_cast<Function>(symbol(RTLD_NEXT, name));
  };
  find(next.open, "dlopen");
  find(next.close, "dlclose");
  find(next.error, "dlerror");
  find(next.address, "dladdr");
  find(next.address_with_extra, "dladdr1");
  find(next.posix_exit, "_exit");
  find(next.c_exit, "_Exit");
  next.symbol = symbol;
  return next;
}

}  // namespace cuwhy::recorder

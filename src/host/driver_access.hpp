// What a probe needs from the system. Only probes call these, since any of them can hang on a broken driver.
#pragma once

#include <cstdint>
#include <string>

#include "base/result.hpp"

namespace cuwhy {

// A library that is loaded at run time and never unloaded.
class SharedLibrary {
 public:
  static Result<SharedLibrary> open(const std::string& name);
  static Result<SharedLibrary> open_nvml();
  static const char* const open_call;

  [[nodiscard]] std::string path() const;
  [[nodiscard]] void* find(const char* function) const;

  // `call` is for CUDA and NVML functions, which return a status. It returns this status if the function is missing.
  static constexpr int missing_function = -2;
  template <typename... Arguments>
  int call(const char* function, Arguments... arguments) const {
    void* address = find(function);
    return address != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) : missing_function;
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* handle_;
};

// Opens a device node for reading and writing. Returns the error, such as "EACCES", or "" on success.
std::string try_to_open_device(const std::string& path);

// Returns the `ulimit -v` limit in bytes, or 0 if there is no limit.
std::uint64_t address_space_limit();
void raise_address_space_limit();

// Ends the process without running exit handlers, because the driver's are slow and can hang.
[[noreturn]] void exit_at_once();

}  // namespace cuwhy

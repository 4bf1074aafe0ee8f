// Reaches the CUDA driver at run time, so that a program needs neither cuda.h nor -lcuda.
#pragma once

#include <atomic>
#include <string>

#ifdef _WIN32
// These declarations match windows.h, which is not included because its macros would leak into the user's code.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)
struct HINSTANCE__;
extern "C" {
__declspec(dllimport) HINSTANCE__* __stdcall LoadLibraryA(const char*);
__declspec(dllimport) HINSTANCE__* __stdcall GetModuleHandleA(const char*);
__declspec(dllimport) long long(__stdcall* __stdcall GetProcAddress(HINSTANCE__*, const char*))();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)
#else
#include <dlfcn.h>
#endif

namespace cuwhy::detail {

using AnyFunction = void (*)();

#ifdef _WIN32
inline constexpr const char* driver_name = "nvcuda.dll";
inline void* open_library(const char* name) { return LoadLibraryA(name); }
inline AnyFunction find_function(void* library, const char* name) {
  return reinterpret_cast<AnyFunction>(GetProcAddress(static_cast<HINSTANCE__*>(library), name));
}
#else
inline constexpr const char* driver_name = "libcuda.so.1";
inline void* open_library(const char* name) { return dlopen(name, RTLD_NOW); }
inline AnyFunction find_function(void* library, const char* name) {
  return reinterpret_cast<AnyFunction>(dlsym(library, name));
}
#endif

// Returns null if the driver cannot be loaded. No lock is taken here: it could deadlock against the loader's lock.
inline void* driver_library() {
  static std::atomic<void*> library{};
  if (library == nullptr) library = open_library(driver_name);
  return library;
}

inline constexpr int no_such_function = -2;

class DriverFunction {
 public:
  // `fallback` names an older version with the same arguments, which is used if the driver lacks `name`.
  explicit DriverFunction(const char* name, const char* fallback = nullptr) : name_(name) {
    for (const char* wanted : {name, fallback}) {
      if (address_ == nullptr && wanted != nullptr && driver_library() != nullptr)
        address_ = find_function(driver_library(), wanted);
    }
  }

  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] bool exists() const { return address_ != nullptr; }

  template <typename... Arguments>
  int operator()(Arguments... arguments) const {
    return exists() ? reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...) : no_such_function;
  }

 private:
  const char* name_;
  AnyFunction address_ = nullptr;
};

// Describes a failed call, as in "cuInit gave CUDA_ERROR_NO_DEVICE (100)".
inline std::string describe_failure(const char* call, int status) {
  if (status == no_such_function) return std::string("the CUDA driver is missing or has no ") + call;
  const char* name = nullptr;
  const bool is_named = DriverFunction("cuGetErrorName")(status, &name) == 0 && name != nullptr;
  return std::string(call) + " gave " + (is_named ? name : "an error") + " (" + std::to_string(status) + ")";
}

}  // namespace cuwhy::detail

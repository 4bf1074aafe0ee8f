#include "host/driver_access.hpp"

#include "host/host.hpp"
#include "host/windows/handle.hpp"

namespace cuwhy {

Result<SharedLibrary> SharedLibrary::open(const std::string& name) {
  HMODULE module = LoadLibraryW(to_wide(name).c_str());
  if (module == nullptr) return Error{last_error_text().insert(0, name + ": ")};
  return SharedLibrary(module);
}

// Drivers older than the DCH packaging keep nvml.dll beside nvidia-smi, where LoadLibrary does not look.
Result<SharedLibrary> SharedLibrary::open_nvml() {
  Result<SharedLibrary> library = open("nvml.dll");
  return library ? library
                 : open(system_host().environment()["PROGRAMW6432"] + R"(\NVIDIA Corporation\NVSMI\nvml.dll)");
}

const char* const SharedLibrary::open_call = "LoadLibrary";

std::string SharedLibrary::path() const { return own_module_path(static_cast<HMODULE>(handle_)); }

void* SharedLibrary::find(const char* function) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), function));
}

std::string try_to_open_device(const std::string& path) {
  return open_shared(path, GENERIC_READ | GENERIC_WRITE) ? "" : last_error_text();
}

// Windows has no equivalent of `ulimit -v`.
std::uint64_t address_space_limit() { return 0; }
void raise_address_space_limit() {}

void exit_at_once() {
  for (;;) TerminateProcess(GetCurrentProcess(), 0);
}

}  // namespace cuwhy

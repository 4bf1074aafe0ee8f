#include "collect/windows_machine.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "knowledge/libraries.hpp"
#include "loader/windows_search.hpp"

namespace cuwhy {
namespace {

Observed<std::vector<PciDevice>> read_windows_gpus(const Host& host) {
  const Observed<std::vector<std::string>> all = host.pci_device_ids();
  if (all.known() && all->empty()) return Observed<std::vector<PciDevice>>::absent();
  return all.map([](const std::vector<std::string>& devices) {
    std::vector<PciDevice> gpus;
    for (const std::string& ids : devices) {
      if (contains(ids, "VEN_10DE") && contains(ids, "CC_03"))
        gpus.push_back({.address = std::string(before(ids, " ")),
                        .device_id = "0x" + lower_case(after(ids, "DEV_").substr(0, 4)),
                        .is_gpu = true});
    }
    return gpus;
  });
}

WindowsSettings read_windows_settings(const Host& host) {
  const auto timeout_setting = [&host](const char* name) {
    return host.registry_value(R"(SYSTEM\CurrentControlSet\Control\GraphicsDrivers)", name)
        .map([](const std::string& digits) { return static_cast<int>(parse_integer(digits).value_or(0)); });
  };
  WindowsSettings settings{timeout_setting("TdrLevel"), timeout_setting("TdrDelay"),
                           variable(host.environment(), "CUDA_PATH").value_or("")};
  settings.cuda_path_exists = host.exists(settings.cuda_path);
  for (const std::string& folder : path_folders(host)) {
    for (const std::string& name : host.list_folder(folder).value_or({})) {
      if (is_runtime_library(name)) add_once(settings.runtimes_on_path, join_path(folder, name));
    }
  }
  return settings;
}

}  // namespace

Machine read_windows_machine(const Host& host) {
  // The registry's product name says Windows 10 on Windows 11 too, so the build number is reported instead.
  const std::string build =
      host.registry_value(R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)", "CurrentBuildNumber").value_or("");
  return {.system = build.empty() ? "Windows" : "Windows, build " + build,
          .nvidia_pci_devices = read_windows_gpus(host),
          .windows = read_windows_settings(host)};
}

}  // namespace cuwhy

#include "collect/kernel_module.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "formats/kernel_log.hpp"

namespace cuwhy {
namespace {

std::string first_version_in(std::string_view text) {
  for (const std::string_view word : split_words(text)) {
    if (contains(word, ".") && Version::parse(word)) return std::string(word);
  }
  return {};
}

Observed<KernelModule> read_loaded_module(const Host& host) {
  const Observed<std::string> banner = host.read_file("/proc/driver/nvidia/version");
  const Observed<std::string> version = host.read_file("/sys/module/nvidia/version");
  if (banner.known() || version.known()) {
    return KernelModule{first_version_in(version.value_or("") + " " + banner.value_or("")),
                        contains(banner.value_or(""), "Open Kernel Module")};
  }
  // A sandbox can hide both files, so the module counts as absent only if /sys/module itself is visible.
  if (banner.is_absent() && version.is_absent() && host.exists("/sys/module")) return Observed<KernelModule>::absent();
  return Observed<KernelModule>::unknown("/sys/module cannot be read");
}

Observed<UvmModule> read_uvm_module(const Host& host) {
  UvmModule uvm;
  const std::string devices = host.read_file("/proc/devices").value_or("");
  for (const std::string_view line : split_lines(devices)) {
    if (line.ends_with(" nvidia-uvm")) uvm.major_number = leading_integer(trim(line));
  }
  if (!uvm.major_number && !host.exists("/sys/module/nvidia_uvm")) {
    return host.exists("/sys/module") ? Observed<UvmModule>::absent() : Observed<UvmModule>();
  }
  const Observed<std::string> setting = host.read_file("/sys/module/nvidia_uvm/parameters/uvm_disable_hmm");
  if (setting.known()) uvm.hmm_disabled = starts_with_any(*setting, {"Y", "1"});
  return uvm;
}

Observed<std::vector<std::string>> read_kernels_with_module(const Host& host) {
  return host.list_folder("/lib/modules").map([&host](std::vector<std::string> kernels) {
    std::erase_if(kernels, [&host](const std::string& kernel) {
      const std::string modules = host.read_file("/lib/modules/" + kernel + "/modules.dep").value_or("");
      // Debian renames the module, for example to nvidia-current or nvidia-tesla-470.
      return !contains_any(modules,
                           {"/nvidia.ko", "/nvidia-current", "/nvidia-open", "/nvidia-tesla", "/nvidia-legacy"});
    });
    return kernels;
  });
}

// The version comes from modinfo, which can read every compression format that modules on disk use.
Observed<std::string> read_installed_version(const Host& host) {
  for (const char* modinfo : {"/usr/sbin/modinfo", "/sbin/modinfo", "/usr/bin/modinfo"}) {
    if (!host.exists(modinfo)) continue;
    const ChildRequest request{{modinfo, "-F", "version", "nvidia", "nvidia-current"}, {}, std::chrono::seconds(3)};
    const std::string version = first_version_in(host.run_children({request}).front().text);
    return version.empty() ? Observed<std::string>::absent() : version;
  }
  return Observed<std::string>::unknown("modinfo is not installed");
}

Observed<bool> read_signature_demand(const Host& host) {
  const Observed<std::string> secure_boot =
      host.read_file("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");
  const Observed<std::string> lockdown = host.read_file("/sys/kernel/security/lockdown");
  if (!secure_boot.known() && !lockdown.known()) return {};
  return secure_boot.value_or("").ends_with('\1') || (lockdown.known() && !contains(*lockdown, "[none]"));
}

std::vector<KernelLogLine> driver_log_lines(const std::string& log) {
  constexpr std::size_t most = 60;
  std::vector<KernelLogLine> lines;
  for (const std::string_view line : split_lines(log)) {
    if (std::optional<KernelLogLine> entry = read_kernel_log_line(line)) lines.push_back(std::move(*entry));
    // Lines are dropped from the middle, because the first fault is often the cause of the flood that follows.
    if (lines.size() > most) lines.erase(lines.begin() + most / 2);
  }
  return lines;
}

}  // namespace

void read_kernel_modules(const Host& host, Machine& machine) {
  machine.module = read_loaded_module(host);
  machine.uvm = read_uvm_module(host);
  machine.kernels_with_module = read_kernels_with_module(host);
  if (!machine.kernels_with_module.value_or({}).empty())
    machine.installed_module_version = read_installed_version(host);
  machine.needs_signed_modules = read_signature_demand(host);
  machine.kaslr =
      host.read_file("/proc/cmdline").map([](const std::string& line) { return !contains(line, "nokaslr"); });
  machine.suspends = host.read_file("/sys/power/suspend_stats/success").map([](const std::string& count) {
    return static_cast<int>(leading_integer(count).value_or(0));
  });
  machine.kernel_log = host.kernel_log().map(driver_log_lines);
}

}  // namespace cuwhy

#pragma once

#include "collect/identity.hpp"
#include "facts/json.hpp"
#include "investigate/investigate.hpp"
#include "support/fake_host.hpp"

namespace cuwhy::testing {

inline constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;

// A healthy Ubuntu machine with one GPU, for a test to break. Its facts come from the real collectors.
class Workstation : public FakeHost {
 public:
  static constexpr const char* pci = "/sys/bus/pci/devices/0000:01:00.0";
  static constexpr const char* driver = "/usr/lib64/libcuda.so.1";

  Nvml nvml{.gpus = {{.name = "NVIDIA GeForce RTX 3090",
                      .uuid = "GPU-0a1b2c3d-0000-1111-2222-333344445555",
                      .total_bytes = 24 * gibibyte,
                      .free_bytes = 24 * gibibyte,
                      .compute_mode = "default"}}};
  std::map<std::string, std::string> open_errors;
  // What cuInit returns in a probe.
  std::function<int(const ChildRequest&)> init = [](const ChildRequest& /*request*/) { return 0; };

  Workstation() {
    files = {{"/etc/os-release", "PRETTY_NAME=\"Ubuntu 24.04 LTS\"\n"},
             {"/etc/group", "root:x:0:\nvideo:x:44:\n"},
             {"/proc/1/comm", "systemd\n"},
             {"/proc/cmdline", "ro quiet\n"},
             {"/proc/devices", "195 nvidia\n511 nvidia-uvm\n"},
             {"/proc/sys/kernel/osrelease", "6.8.0-40\n"},
             {"/proc/driver/nvidia/version",
              "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release\n"},
             {"/sys/module/ext4/refcnt", "1\n"},
             {"/sys/module/nvidia/version", "570.86.15\n"},
             {"/sys/module/nvidia_uvm/parameters/uvm_disable_hmm", "N\n"},
             {"/sys/bus/pci/devices/0000:00:00.0/vendor", "0x8086\n"},
             {std::string(pci) + "/vendor", "0x10de\n"},
             {std::string(pci) + "/class", "0x030000\n"},
             {"/lib/modules/6.8.0-40/modules.dep", "updates/dkms/nvidia.ko.zst:\n"}};
    install_driver("/usr/lib64", "570.86.15");
    for (const char* node : {"/dev/null", "/dev/nvidiactl", "/dev/nvidia0"})
      devices[node] = {FileKind::Other, 0, 0666, 0, 195};
    devices["/dev/nvidia-uvm"] = {FileKind::Other, 0, 0666, 0, 511};
    child = [this](const ChildRequest& request) { return answer(request); };
  }
  Workstation(const Workstation&) = delete;
  Workstation& operator=(const Workstation&) = delete;

  void install_driver(const std::string& folder, const std::string& version) {
    files[folder + "/libcuda.so." + version] = "";
    links[folder + "/libcuda.so.1"] = folder + "/libcuda.so." + version;
  }

  void unload_module() {
    for (const char* path : {"/proc/driver", "/proc/devices", "/sys/module/nvidia", "/dev/nvidia"}) remove(path);
    nvml = {.status = 9};
  }

  void fail_init(int status) {
    init = [status](const ChildRequest& /*request*/) { return status; };
  }

  // A run of /home/ada/app that ends with this failure.
  [[nodiscard]] Facts run(Failure failure, Process process = {}) const {
    const bool at_load = failure.is<LoadFailure>();
    const bool before_start = at_load || failure.call == "cuInit";
    process.pid = process.pid != 0 ? process.pid : 100;
    process.executable = "/home/ada/app";
    process.library_path = variable(variables, "LD_LIBRARY_PATH").value_or("");
    if (!at_load)
      process.driver.emplace().path =
          (process.library_path.empty() ? "/usr/lib64" : process.library_path) + "/libcuda.so.1";
    process.called_init = !at_load;
    process.started = !before_start && !process.forked_after_init;
    if (failure.environment.empty()) failure.environment = variables;
    if (failure.stack.empty()) failure.stack = {{process.executable, 0, "main", "/home/ada/app.cu", 12}};
    process.failures.push_back(failure);

    Facts facts{.identity = read_identity(*this)};
    facts.run =
        Run{.program = process.executable, .pid = 100, .environment = variables, .started_at = 1000, .exit_code = 1};
    facts.run->processes = {process};
    investigate_run(*this, facts);
    return facts;
  }

  [[nodiscard]] Facts run_without_library() const {
    Failure failure = load_failure("libcuda.so.1", "libcuda.so.1: cannot open shared object file");
    failure.call = "dlopen";
    return run(failure);
  }

  // cuInit fails in the run and, unless `init` says otherwise, in the probes too.
  Facts run_failing_init(int status) {
    if (init({.command = {"", "", "start", driver}, .environment = variables}) == 0) fail_init(status);
    return run({.kind = CallFailure{status}, .call = "cuInit"});
  }

 private:
  [[nodiscard]] ChildOutput answer(const ChildRequest& request) const {
    if (request.command.at(1) != "__probe") return {read_file("/modinfo-output").value_or("")};
    if (request.command.at(2) != "devices") {
      Probe probe;
      const int status = init(request);
      probe.process.started = status == 0;
      if (status == 0) probe.process.device_count = 1;
      if (status != 0) probe.process.failures.push_back({.kind = CallFailure{status}, .call = "cuInit"});
      return {save_line(probe)};
    }
    std::vector<DeviceNode> nodes;
    for (auto path = request.command.begin() + 3; path != request.command.end(); ++path) {
      nodes.push_back({.path = *path, .open_error = open_errors.contains(*path) ? open_errors.at(*path) : ""});
    }
    return {save_line(Machine{.device_nodes = nodes, .nvml = nvml})};
  }
};

}  // namespace cuwhy::testing

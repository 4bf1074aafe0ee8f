// What the machine looks like, and what happened when cuwhy tried its driver.
#pragma once

#include "base/observed.hpp"
#include "facts/run.hpp"

namespace cuwhy {

struct PciDevice {
  std::string address;
  std::string device_id;
  bool is_gpu = false;
  bool is_nvswitch = false;
  std::string driver;         // the one bound to it
  bool unresponsive = false;  // its configuration space reads as all ones
};

struct DeviceNode {
  std::string path;
  std::uint32_t mode = 0;
  std::string group;
  int major_number = 0;
  std::optional<std::string> open_error;  // "EACCES" and so on; empty if it opened; none if not tried
};

struct KernelModule {
  std::string version;
  bool is_open_source = false;
};

struct UvmModule {
  std::optional<bool> hmm_disabled;
  std::optional<int> major_number;
};

struct KernelLogLine {
  double seconds = 0;  // since boot
  std::string text;
  int xid = 0;
};

struct GpuUser {
  int pid = 0;
  std::string name;
  std::uint64_t bytes = 0;
  std::string framework;  // JAX or TensorFlow, if it has loaded one
};

// One GPU as NVML sees it. What NVML would not tell is unset.
struct ManagedGpu {
  int status = 0;  // of getting its handle
  std::string name;
  std::string uuid;
  std::optional<std::uint64_t> total_bytes;
  std::optional<std::uint64_t> free_bytes;
  std::vector<GpuUser> users;
  std::string compute_mode;  // "default", "exclusive" or "prohibited"
  std::optional<bool> mig_enabled;
  std::optional<int> mig_instances;
  std::optional<std::uint64_t> uncorrected_errors;
  std::optional<bool> row_remap_failed;
  std::optional<bool> fabric_ready;
};

struct Nvml {
  int status = 0;  // of nvmlInit
  std::string driver_version;
  std::vector<ManagedGpu> gpus;
};

struct WindowsSettings {
  Observed<int> timeout_level;    // TdrLevel; absent: the default, which resets a GPU that is busy for too long
  Observed<int> timeout_seconds;  // TdrDelay; absent: 2
  std::string cuda_path;
  bool cuda_path_exists = false;
  std::vector<std::string> runtimes_on_path;
};

struct Machine {
  std::string system;
  std::string kernel_release;
  Observed<std::string> container;  // its kind
  bool is_wsl = false;
  bool is_tegra = false;
  Observed<std::vector<PciDevice>> nvidia_pci_devices;  // absent: no PCI bus is shown at all
  Observed<KernelModule> module;
  Observed<UvmModule> uvm;
  Observed<std::vector<std::string>> kernels_with_module;
  Observed<std::string> installed_module_version;
  Observed<bool> needs_signed_modules;
  Observed<bool> kaslr;
  Observed<int> suspends;
  Observed<std::vector<DeviceNode>> device_nodes;
  Observed<std::vector<DriverCopy>> driver_copies;  // of libcuda.so.1, in search order, then those off the path
  Observed<bool> fabric_manager_running;
  Observed<std::string> mps_control_pipe;
  Observed<std::vector<KernelLogLine>> kernel_log;  // the driver's lines only
  Observed<Nvml> nvml;
  std::optional<WindowsSettings> windows;
};

// The one thing that a probe changed, to see whether CUDA then starts.
enum class Variation { None, AllDevices, NoMps, WslLibrary, RaisedLimit };

struct ProbedGpu {
  Device device;
  bool ran_kernel = false;
};

struct Probe {
  Variation variation = Variation::None;
  Process process;
  int cuda_version = 0;  // the newest that the driver supports: 1000 * major + 10 * minor
  std::vector<ProbedGpu> gpus;
  std::string unfinished_call;  // the one that it hung or crashed in
  bool timed_out = false;
};

}  // namespace cuwhy

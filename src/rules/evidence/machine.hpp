// Readings of the machine's facts that several rules share.
#pragma once

#include <span>

#include "rules/explanation.hpp"

namespace cuwhy {

enum class Presence { Present, Absent, Unknown };

Presence gpu_presence(const Machine& machine);
std::string pci_source(const Machine& machine);
std::optional<Evidence> gpu_evidence(const Machine& machine);

// Gives null if the node is absent or /dev is unknown.
const DeviceNode* find_node(const Machine& machine, std::string_view path);
// Gives /dev/nvidia0, /dev/nvidia1 and so on.
std::vector<DeviceNode> gpu_nodes(const Machine& machine);

// The list is empty unless NVML works.
std::span<const ManagedGpu> managed_gpus(const Machine& machine);
// Gives the GPU on which the call failed, if that can be told.
const ManagedGpu* managed_gpu_of(const Symptom& symptom);
std::string describe_users(const ManagedGpu& gpu);
std::string describe_device(const std::optional<Device>& device);

// Gives the kernel-log lines since the run began, or all of them outside a run.
std::vector<KernelLogLine> recent_kernel_log(const Facts& facts);
const KernelLogLine* find_in_kernel_log(const Machine& machine, std::string_view part);

bool is_stub(const DriverCopy& copy);
bool is_compat(const DriverCopy& copy);
bool loaded_stub(const Symptom& symptom);
// Gives the copy that ought to be loaded, wherever it is.
const DriverCopy* proper_driver(const Machine& machine);
// Whether the search was made, and no place has a real driver.
bool lacks_driver_library(const Machine& machine);

// Says how a wrong copy came to be loaded, where the proper one is, and how to get it instead.
void explain_wrong_copy(const Symptom& symptom, Explanation& finding);

bool under_scheduler(const Symptom& symptom);

}  // namespace cuwhy

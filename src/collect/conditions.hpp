#pragma once

#include "facts/series.hpp"
#include "host/host.hpp"

namespace cuwhy {

// Reads only /proc and /sys, because touching the driver or NVML would keep the GPU awake and can hide a fault.
// Counting the GPU's other users reads every process's files, so it is done on request.
Conditions read_conditions(const Host& host, bool count_gpu_users);

// Returns up to 8 distinct kernel-log lines of the driver from `since` on, cut before the process id that varies.
std::vector<std::string> new_kernel_log_lines(const Host& host, double since);

}  // namespace cuwhy

#pragma once

#include "facts/machine.hpp"
#include "host/host.hpp"

namespace cuwhy {

// Reads NVIDIA's loaded and installed kernel modules, what could keep them from loading, and what they logged.
void read_kernel_modules(const Host& host, Machine& machine);

}  // namespace cuwhy

// Reads the machine from /proc, /sys and /dev. It does not touch the driver.
#pragma once

#include "facts/machine.hpp"
#include "host/host.hpp"

namespace cuwhy {

// `environment` is that of the process being diagnosed.
Machine read_machine(const Host& host, const Environment& environment);

}  // namespace cuwhy

#pragma once

#include "facts/machine.hpp"
#include "host/host.hpp"

namespace cuwhy {

// Reads the machine from the registry, the list of devices and the environment, without touching the driver.
Machine read_windows_machine(const Host& host);

}  // namespace cuwhy

// Finds which libcuda a process gets, why it gets that copy, and which other copies exist.
#pragma once

#include "facts/run.hpp"
#include "host/host.hpp"

namespace cuwhy {

// Returns the copies found, and completes `process.driver`, which is the copy that the process loaded.
// `requester` is the module that asked for the driver; empty means the executable.
std::vector<DriverCopy> find_driver_copies(const Host& host, Process& process, const std::string& requester);

}  // namespace cuwhy

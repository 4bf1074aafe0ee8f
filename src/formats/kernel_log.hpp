#pragma once

#include <optional>
#include <string_view>

#include "facts/machine.hpp"

namespace cuwhy {

// Parses a line of dmesg's output. Returns nullopt if the line does not concern the NVIDIA driver.
std::optional<KernelLogLine> read_kernel_log_line(std::string_view line);

}  // namespace cuwhy

#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>

namespace cuwhy {

// Formats a GPU's UUID as NVML and nvidia-smi print it.
inline std::string gpu_uuid_text(const std::array<std::uint8_t, 16>& bytes) {
  std::string text = "GPU";
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const bool starts_group = index == 0 || (index >= 4 && index <= 10 && index % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", bytes[index]);
  }
  return text;
}

}  // namespace cuwhy

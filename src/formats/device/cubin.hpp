// Finds the cubin that holds a kernel. Everything here throws DamagedData.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace cuwhy {

struct CubinFunction {
  std::string cubin;
  std::string symbol;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

// `code` is a cubin, or a fatbin of which a GPU of this capability runs the newest machine code that fits.
std::optional<CubinFunction> find_kernel_code(const Bytes& code, std::string_view symbol, int capability);

// `cubin` must be relocated, as those in a core dump are. Of nested functions, it gives the outermost.
std::optional<CubinFunction> function_at(const Bytes& cubin, std::uint64_t address);

}  // namespace cuwhy

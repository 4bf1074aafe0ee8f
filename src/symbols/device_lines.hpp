// Source lines of a kernel's instructions, from the line table that `-lineinfo` or `-G` puts into a cubin.
#pragma once

#include <string>

#include "facts/stack.hpp"

namespace cuwhy {

// With a symbol, `address` is an offset into that function. Without one, the cubin must be relocated already.
// The frame has no file if the cubin has no line for it. On Windows it never has.
Frame device_line(std::string cubin, const std::string& symbol, std::uint64_t address);

}  // namespace cuwhy

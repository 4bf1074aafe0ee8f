#pragma once

#include <string_view>

#include "facts/memory.hpp"

namespace cuwhy {

// Reads the first "out of memory" message in the text, wherever its lines were broken. Gives nothing if it has no
// number and names no allocator.
std::optional<MemoryFigures> read_memory_message(std::string_view text);

}  // namespace cuwhy

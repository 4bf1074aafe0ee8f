#pragma once

#include <cstdint>
#include <string_view>

namespace cuwhy {

// Gives an instruction's line, from the line table of a code object of Python 3.`minor`.
int python_line(std::uint64_t minor, std::string_view table, int first_line, std::uint64_t instruction);

}  // namespace cuwhy

#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

// Escapes control characters, direction overrides and invalid UTF-8 as \xNN, so that text cannot steer the terminal.
std::string printable(std::string_view text);

// Estimates the width in terminal columns. Wide East Asian characters and emoji count as two.
std::size_t display_width(std::string_view printable_text);

}  // namespace cuwhy

#include "report/printable.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace cuwhy {
namespace {

struct Character {
  char32_t value = 0;
  std::size_t length = 0;  // in bytes; 0 if the bytes are not valid UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return {};
  char32_t value = lead & (0x7FU >> length);
  for (const char letter : text.substr(1, length - 1)) {
    const auto next = static_cast<unsigned char>(letter);
    if ((next & 0xC0U) != 0x80U) return {};
    value = value << 6U | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool valid = value >= smallest.at(length) && value <= 0x10FFFF && (value < 0xD800 || value > 0xDFFF);
  return valid ? Character{value, length} : Character{};
}

bool steers_the_terminal(char32_t value) {
  return value < 0x20 || (value >= 0x7F && value < 0xA0) || (value >= 0x2028 && value <= 0x202E) ||
         (value >= 0x2066 && value <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const Character character = first_character(text);
    const std::string_view bytes = text.substr(0, std::max<std::size_t>(character.length, 1));
    if (character.length > 0 && !steers_the_terminal(character.value)) {
      safe += bytes;
    } else {
      for (const char byte : bytes) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(bytes.size());
  }
  return safe;
}

std::size_t display_width(std::string_view printable_text) {
  std::size_t width = 0;
  while (!printable_text.empty()) {
    const Character character = first_character(printable_text);
    const char32_t value = character.value;
    width += (value >= 0x2E80 && value <= 0xD7A3) || (value >= 0xFF01 && value <= 0xFF60) || value >= 0x1F300 ? 2 : 1;
    printable_text.remove_prefix(std::max<std::size_t>(character.length, 1));
  }
  return width;
}

}  // namespace cuwhy

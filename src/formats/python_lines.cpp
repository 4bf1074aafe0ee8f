#include "formats/python_lines.hpp"

namespace cuwhy {
namespace {

// Python 3.10's line table holds pairs of a length in bytes and a change of line.
int line_change_in_old_table(std::string_view table, std::uint64_t instruction) {
  int change = 0;
  for (std::uint64_t at = 0, end = 0; at + 1 < table.size() && end <= instruction * 2; at += 2) {
    end += static_cast<unsigned char>(table[at]);
    if (table[at + 1] != '\x80') change += static_cast<signed char>(table[at + 1]);
  }
  return change;
}

// From Python 3.11 on, each line table entry starts with a byte that has its top bit set and gives the entry's form and
// its length in instructions.
int line_change_in_table(std::string_view table, std::uint64_t instruction) {
  int change = 0;
  for (std::uint64_t at = 0, end = 0; at < table.size() && end <= instruction; ++at) {
    const auto head = static_cast<unsigned char>(table[at]);
    if (head < 0x80) continue;
    const unsigned form = head >> 3U & 15U;
    end += (head & 7U) + 1;
    if (form >= 10 && form <= 12) change += static_cast<int>(form) - 10;
    unsigned value = 0;
    for (unsigned index = 0; (form == 13 || form == 14) && index < 4 && at + 1 + index < table.size(); ++index) {
      const auto piece = static_cast<unsigned char>(table[at + 1 + index]);
      value |= (piece & 63U) << (6 * index);
      if ((piece & 64U) == 0) break;
    }
    change += (value & 1U) != 0 ? -static_cast<int>(value >> 1U) : static_cast<int>(value >> 1U);
  }
  return change;
}

}  // namespace

int python_line(std::uint64_t minor, std::string_view table, int first_line, std::uint64_t instruction) {
  return first_line +
         (minor == 10 ? line_change_in_old_table(table, instruction) : line_change_in_table(table, instruction));
}

}  // namespace cuwhy

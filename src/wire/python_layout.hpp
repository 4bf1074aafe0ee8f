// Offsets in CPython's own structures, from each release's headers on 64-bit Linux. The recorder reads frames from
// inside a process, and the hang watch from outside.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace cuwhy::wire {

// Where a string's characters begin, and how wide each is. A width of 0 is a form that cannot be read.
struct PythonText {
  std::uint64_t offset;
  std::uint64_t width;
};

struct PythonLayout {
  std::uint64_t minor;
  std::uint64_t interpreters, threads;                    // 0 if _PyRuntime publishes these offsets itself
  std::uint64_t thread_id, frame, inner_frame;            // in a thread state; inner_frame is 1 + its offset, or 0
  std::uint64_t previous, code, instruction;              // in a frame
  std::uint64_t file, name, first_line, lines, bytecode;  // in a code object
  std::uint64_t ascii_size;

  // Python 3.10 keeps the number itself, and later releases a pointer to the instruction.
  [[nodiscard]] constexpr std::uint64_t instruction_number(std::uint64_t field, std::uint64_t code_object) const {
    return minor == 10 ? field & 0xFFFFFFFFU : (field - code_object - bytecode) / 2;
  }

  [[nodiscard]] constexpr PythonText text(std::uint64_t state) const {
    const std::uint64_t width = state >> 2U & 7U;
    const bool is_compact = (state & 0x20U) != 0 && (width == 1 || width == 2 || width == 4);
    return {ascii_size + ((state & 0x40U) != 0 ? 0 : ascii_size - 24), is_compact ? width : 0};
  }
};

inline constexpr auto python_layouts = std::to_array<PythonLayout>({
    {10, 32, 8, 176, 24, 0, 24, 32, 96, 104, 112, 40, 120, 0, 48},
    {11, 40, 16, 152, 56, 9, 48, 32, 56, 112, 120, 72, 136, 184, 48},
    {12, 40, 72, 136, 56, 1, 8, 0, 56, 112, 120, 68, 136, 192, 40},
    {13, 0, 0, 152, 72, 0, 8, 0, 56, 112, 120, 68, 136, 200, 40},
    {14, 0, 0, 152, 72, 0, 8, 0, 56, 112, 120, 68, 136, 208, 40},
});

inline const PythonLayout* find_python_layout(std::uint64_t minor) {
  const auto* found = std::ranges::find(python_layouts, minor, &PythonLayout::minor);
  return found != python_layouts.end() ? found : nullptr;
}

}  // namespace cuwhy::wire

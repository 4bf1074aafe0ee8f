#include "watch/linux/python_frames.hpp"

#include <cstring>

#include "base/text.hpp"
#include "host/inspection.hpp"

namespace cuwhy {

// Offsets in CPython's own structures, from each release's headers on 64-bit Linux.
struct PythonReader::Layout {
  std::uint64_t minor;
  std::uint64_t interpreters, threads;                    // 0 if _PyRuntime publishes these offsets itself
  std::uint64_t thread_id, frame, inner_frame;            // in a thread state; inner_frame is 1 + its offset, or 0
  std::uint64_t previous, code, instruction;              // in a frame
  std::uint64_t file, name, first_line, lines, bytecode;  // in a code object
  std::uint64_t ascii_size;
};

namespace {

constexpr auto python_layouts = std::to_array<PythonReader::Layout>({
    {10, 32, 8, 176, 24, 0, 24, 32, 96, 104, 112, 40, 120, 0, 48},
    {11, 40, 16, 152, 56, 9, 48, 32, 56, 112, 120, 72, 136, 184, 48},
    {12, 40, 72, 136, 56, 1, 8, 0, 56, 112, 120, 68, 136, 192, 40},
    {13, 0, 0, 152, 72, 0, 8, 0, 56, 112, 120, 68, 136, 200, 40},
    {14, 0, 0, 152, 72, 0, 8, 0, 56, 112, 120, 68, 136, 208, 40},
});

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

PythonReader::PythonReader(const LiveProcess& process, int pid) : pid_(pid) {
  for (const std::string_view module : {"libpython3", "python"}) {
    const LiveProcess::Symbol runtime = process.find_symbol("_PyRuntime", module);
    if (runtime.address == 0) continue;
    // Py_Version came with 3.11.
    const std::uint64_t minor = contains(runtime.module, "python3.10")
                                    ? 10
                                    : number_at(process.find_symbol("Py_Version", module).address + 2, 1);
    const auto* layout = std::ranges::find(python_layouts, minor, &Layout::minor);
    const bool lists_offsets = bytes_at(runtime.address, 8) == "xdebugpy";
    const bool is_free_threaded = lists_offsets && number_at(runtime.address + 16) != 0;
    if (layout == python_layouts.end() || is_free_threaded) return;
    layout_ = layout;
    const std::uint64_t interpreter =
        number_at(runtime.address + (lists_offsets ? number_at(runtime.address + 40) : layout->interpreters));
    first_thread_ = number_at(interpreter + (lists_offsets ? number_at(runtime.address + 72) : layout->threads));
    return;
  }
}

Stack PythonReader::frames_of(std::uint64_t thread_pointer) const {
  std::uint64_t thread = first_thread_;
  // Python keeps pthread_self, which on aarch64 lies a little below the thread pointer.
  constexpr std::uint64_t largest_thread_block = 4096;
  for (int count = 0; thread != 0 && thread_pointer - number_at(thread + layout_->thread_id) >= largest_thread_block;
       ++count)
    thread = count < 4096 ? number_at(thread + 8) : 0;
  if (thread == 0) return {};
  std::uint64_t frame = number_at(thread + layout_->frame);
  if (layout_->inner_frame != 0) frame = number_at(frame + layout_->inner_frame - 1);
  Stack stack;
  for (int count = 0; frame != 0 && count < 128; ++count, frame = number_at(frame + layout_->previous)) {
    // The interpreter's own shim frames have no source.
    if (Frame read = read_frame(frame); !read.file.empty() && read.file != "<shim>" && read.line > 0)
      stack.push_back(std::move(read));
  }
  return stack;
}

Frame PythonReader::read_frame(std::uint64_t frame) const {
  const std::uint64_t code = number_at(frame + layout_->code) & ~std::uint64_t{7};  // 3.14 tags its references
  const std::uint64_t table_object = number_at(code + layout_->lines);
  const std::string table = bytes_at(table_object + 32, number_at(table_object + 16));
  const bool is_old = layout_->minor == 10;
  const std::uint64_t instruction = is_old ? number_at(frame + layout_->instruction, 4)
                                           : (number_at(frame + layout_->instruction) - code - layout_->bytecode) / 2;
  if (table.empty() || instruction > (1U << 24U)) return {};
  const int change = is_old ? line_change_in_old_table(table, instruction) : line_change_in_table(table, instruction);
  return {.function = text_at(number_at(code + layout_->name)),
          .file = text_at(number_at(code + layout_->file)),
          .line = static_cast<int>(number_at(code + layout_->first_line, 3)) + change};
}

std::string PythonReader::text_at(std::uint64_t object) const {
  const std::uint64_t state = number_at(object + 32, 1);
  const std::uint64_t width = state >> 2U & 7U;
  const std::uint64_t length = number_at(object + 16);
  if ((state & 0x20U) == 0 || !one_of<std::uint64_t>(width, {1, 2, 4}) || length > 4096) return {};
  const bool is_ascii = (state & 0x40U) != 0;
  const std::string units =
      bytes_at(object + layout_->ascii_size + (is_ascii ? 0 : layout_->ascii_size - 24), length * width);
  std::string text;
  for (std::size_t at = 0; at < units.size(); at += width) {
    char32_t character = 0;
    std::memcpy(&character, &units[at], width);
    append_utf8(text, character);
  }
  return text;
}

std::string PythonReader::bytes_at(std::uint64_t address, std::uint64_t length) const {
  std::string bytes(length <= (1U << 20U) ? length : 0, '\0');
  return read_process_memory(pid_, address, bytes) ? bytes : "";
}

std::uint64_t PythonReader::number_at(std::uint64_t address, std::size_t size) const {
  std::uint64_t number = 0;
  bytes_at(address, size).copy(reinterpret_cast<char*>(&number), size);
  return number;
}

}  // namespace cuwhy

#include "symbols/device_lines.hpp"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <cstring>
#include <memory>

#include "base/text.hpp"

namespace cuwhy {
namespace {

constexpr std::uint64_t function_base = std::uint64_t{1} << 40U;

std::string_view section_name(Elf* elf, const GElf_Shdr& header) {
  std::size_t names = 0;
  const char* name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header.sh_name) : nullptr;
  return name != nullptr ? name : "";
}

// Every function of a cubin begins at 0 in a section of its own. libdw knows no CUDA relocations, so they are applied
// here, and put the wanted function apart from the others.
void relocate_line_table(Elf* elf, const std::string& function, std::string& cubin) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    GElf_Shdr lines{};
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_type != SHT_REL && header.sh_type != SHT_RELA) ||
        gelf_getshdr(elf_getscn(elf, header.sh_info), &lines) == nullptr || section_name(elf, lines) != ".debug_line")
      continue;
    Elf_Data* symbols = elf_getdata(elf_getscn(elf, header.sh_link), nullptr);
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Rela entry{};
    GElf_Rel plain{};
    for (int index = 0; header.sh_type == SHT_RELA ? gelf_getrela(data, index, &entry) != nullptr
                                                   : gelf_getrel(data, index, &plain) != nullptr;
         ++index) {
      if (header.sh_type == SHT_REL) entry = {plain.r_offset, plain.r_info, 0};
      GElf_Sym symbol{};
      GElf_Shdr home{};
      const std::uint64_t place = lines.sh_offset + entry.r_offset;
      if (gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol) == nullptr ||
          gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) == nullptr ||
          section_name(elf, home) != ".text." + function || place > cubin.size() - sizeof place)
        continue;
      const std::uint64_t address = function_base + symbol.st_value + static_cast<std::uint64_t>(entry.r_addend);
      std::memcpy(&cubin[place], &address, sizeof address);
    }
  }
}

// An inlined function of the toolkit's gives way to the line that called it.
Frame users_line(Dwarf_Lines* lines, Dwarf_Line* line) {
  Frame frame;
  for (int depth = 0; line != nullptr && depth < 64; ++depth, line = dwarf_linecontext(lines, line)) {
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    frame.file = file != nullptr ? file : "";
    dwarf_lineno(line, &frame.line);
    if (!contains_any(frame.file, {"-linux/include/", "/cuda/include/", "/usr/include/", "/triton/language/"})) break;
  }
  return frame.line > 0 ? frame : Frame{};
}

Frame find_line(Dwarf* dwarf, std::uint64_t address) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  for (Dwarf_Off at = 0; dwarf_next_lines(dwarf, at, &at, &unit, nullptr, nullptr, &lines, &count) == 0;) {
    for (std::size_t index = 0; index + 1 < count; ++index) {
      Dwarf_Line* line = dwarf_onesrcline(lines, index);
      Dwarf_Addr begin = 0;
      Dwarf_Addr end = 0;
      bool is_end = false;
      dwarf_lineaddr(line, &begin);
      dwarf_lineaddr(dwarf_onesrcline(lines, index + 1), &end);
      dwarf_lineendsequence(line, &is_end);
      if (!is_end && begin <= address && address < end) return users_line(lines, line);
    }
  }
  return {};
}

}  // namespace

Frame device_line(std::string cubin, const std::string& symbol, std::uint64_t address) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(cubin.data(), cubin.size()), &elf_end);
  if (!elf || cubin.size() < sizeof(Elf64_Ehdr)) return {};
  if (!symbol.empty()) relocate_line_table(elf.get(), symbol, cubin);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr),
                                                           &dwarf_end);
  return dwarf ? find_line(dwarf.get(), symbol.empty() ? address : function_base + address) : Frame{};
}

}  // namespace cuwhy

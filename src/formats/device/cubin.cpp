#include "formats/device/cubin.hpp"

#include <algorithm>

#include "formats/device/fatbin.hpp"
#include "formats/elf/elf_file.hpp"

namespace cuwhy {
namespace {

template <typename Wanted>
std::optional<CubinFunction> largest_function(const Bytes& cubin, Wanted wanted) {
  std::optional<CubinFunction> found;
  ElfFile(cubin).each_symbol(false, [&](const ElfFile::Symbol& symbol) {
    if (symbol.is_function && symbol.is_defined && wanted(symbol) && (!found || symbol.size > found->size))
      found = {"", symbol.name, symbol.address, symbol.size};
  });
  if (found) found->cubin = cubin.text(0, cubin.size(), "cubin");
  return found;
}

}  // namespace

std::optional<CubinFunction> find_kernel_code(const Bytes& code, std::string_view symbol, int capability) {
  const auto has_name = [symbol](const ElfFile::Symbol& other) { return other.name == symbol; };
  if (ElfFile::is_elf(code)) return largest_function(code, has_name);
  std::vector<FatbinEntry> entries = read_fatbin(code, 0).entries;
  std::ranges::stable_sort(entries, std::greater{}, [](const FatbinEntry& entry) {
    return std::pair(entry.image.architecture, !entry.image.suffix.empty());
  });
  for (const FatbinEntry& entry : entries) {
    const int architecture = entry.image.architecture;
    if (entry.image.kind != ImageKind::MachineCode || architecture > capability ||
        architecture / 10 != capability / 10 || entry.packing == FatbinEntry::Packing::Obfuscated)
      continue;
    if (std::optional<CubinFunction> found = largest_function(entry.unpack(), has_name)) return found;
  }
  return std::nullopt;
}

std::optional<CubinFunction> function_at(const Bytes& cubin, std::uint64_t address) {
  return largest_function(cubin,
                          [address](const ElfFile::Symbol& symbol) { return address - symbol.address < symbol.size; });
}

}  // namespace cuwhy

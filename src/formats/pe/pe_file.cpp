#include "formats/pe/pe_file.hpp"

#include "base/text.hpp"

// Offsets follow Microsoft's "PE Format".
namespace cuwhy {
namespace {

constexpr std::uint64_t coff_header_size = 20;

Section::Use use_of_pe_section(std::uint32_t flags, std::string_view name) {
  constexpr std::uint32_t executable = 0x20000000;
  constexpr std::uint32_t discardable = 0x02000000;
  if ((flags & executable) != 0) return Section::Use::Code;
  if ((flags & discardable) != 0 || name == ".pdata") return Section::Use::Other;
  return name.starts_with(".rdata") ? Section::Use::Constants : Section::Use::Data;
}

}  // namespace

bool PeFile::is_pe(const Bytes& bytes) {
  // Text can begin with MZ too, but has no zero byte.
  return bytes.starts_with("MZ") &&
         contains(bytes.text(0, std::min<std::uint64_t>(bytes.size(), 64), "DOS header"), {"\0", 1});
}

bool PeFile::is_coff_object(const Bytes& bytes) {
  return (bytes.starts_with("\x64\x86") || bytes.starts_with("\x64\xAA")) && bytes.size() > coff_header_size &&
         bytes.get<std::uint16_t>(16, "COFF header") == 0;
}

PeFile::PeFile(Bytes bytes) : bytes_(std::move(bytes)), is_image_(bytes_.starts_with("MZ")) {
  if (is_image_) {
    const std::uint64_t signature = bytes_.get<std::uint32_t>(0x3C, "DOS header");
    if (bytes_.get<std::uint32_t>(signature, "PE signature") != 0x4550)
      bytes_.fail(signature, "PE signature", "is not valid");
    header_ = signature + 4;
    is_64_bit_ = bytes_.get<std::uint16_t>(header_ + coff_header_size, "optional header") == 0x20B;
    base_ = is_64_bit_ ? bytes_.get<std::uint64_t>(header_ + coff_header_size + 24, "optional header")
                       : bytes_.get<std::uint32_t>(header_ + coff_header_size + 28, "optional header");
  }
  constexpr std::uint64_t entry_size = 40;
  constexpr std::string_view entry = "section header";
  const Bytes table = bytes_.slice(header_ + coff_header_size + bytes_.get<std::uint16_t>(header_ + 16, "COFF header"),
                                   entry_size * bytes_.get<std::uint16_t>(header_ + 2, "COFF header"), "section table");
  for (std::uint64_t at = 0; at < table.size(); at += entry_size) {
    std::string name(before(table.text(at, 8, entry), {"\0", 1}));
    if (const std::optional<std::int64_t> offset = parse_integer(after(name, "/")); offset && !is_image_) {
      const std::uint64_t strings = bytes_.get<std::uint32_t>(8, "COFF header") +
                                    std::uint64_t{18} * bytes_.get<std::uint32_t>(12, "COFF header");
      name = bytes_.c_string(strings + static_cast<std::uint64_t>(*offset), "section name");
    }
    const auto start = table.get<std::uint32_t>(at + 20, entry);
    auto size = table.get<std::uint32_t>(at + 16, entry);
    if (start == 0) continue;
    // A section is padded in the file, and can end in extra zeros in memory, so the smaller size is used.
    const Bytes padded = bytes_.slice(start, size, "section " + name);
    if (is_image_) size = std::min(size, table.get<std::uint32_t>(at + 8, entry));
    const Section::Use use = use_of_pe_section(table.get<std::uint32_t>(at + 36, entry), name);
    sections_.push_back({name, use, base_ + table.get<std::uint32_t>(at + 12, entry), padded.slice(0, size, entry)});
  }
}

bool PeFile::is_program() const {
  constexpr std::uint16_t is_dll = 0x2000;
  return is_image_ && (bytes_.get<std::uint16_t>(header_ + 18, "COFF header") & is_dll) == 0;
}

std::string PeFile::cpu() const {
  switch (bytes_.get<std::uint16_t>(header_, "COFF header")) {
    case 0x8664: return "x86-64";
    case 0xAA64: return "aarch64";
    case 0x014C: return "x86";
    default: return "another CPU";
  }
}

std::vector<std::string> PeFile::needed(bool delay_loaded) const {
  std::vector<std::string> names;
  for (const ImportTable& table : import_tables(delay_loaded)) add_once(names, table.library);
  return names;
}

std::vector<ImportedSymbol> PeFile::imports() const {
  std::vector<ImportedSymbol> imported;
  const std::uint64_t step = is_64_bit_ ? 8 : 4;
  for (const ImportTable& table : import_tables(false)) {
    const Bytes entries = bytes_at(table.names_address, "import table");
    for (std::uint64_t at = 0;; at += step) {
      const bool by_number = (entries.get<std::uint32_t>(at + step - 4, "import entry") >> 31U) != 0;
      const auto address = entries.get<std::uint32_t>(at, "import entry");
      if (address == 0) break;
      if (imported.size() > (1U << 18U)) entries.fail(0, "import table", "has no end");
      if (!by_number) imported.push_back({bytes_at(address, "import name").c_string(2, "import name"), table.library});
    }
  }
  return imported;
}

void PeFile::each_export(const std::function<void(std::string_view, std::uint64_t)>& visit) const {
  if (directory(0) == 0) return;
  constexpr std::string_view name = "export table";
  const Bytes header = bytes_at(directory(0), name);
  const std::uint64_t count = header.get<std::uint32_t>(24, name);
  if (count == 0) return;
  const Bytes addresses = bytes_at(header.get<std::uint32_t>(28, name), name);
  const Bytes names = bytes_at(header.get<std::uint32_t>(32, name), name);
  const Bytes numbers = bytes_at(header.get<std::uint32_t>(36, name), name);
  for (std::uint64_t index = 0; index < count; ++index) {
    visit(bytes_at(names.get<std::uint32_t>(4 * index, name), "export name").c_string(0, "export name"),
          base_ + addresses.get<std::uint32_t>(std::uint64_t{4} * numbers.get<std::uint16_t>(2 * index, name), name));
  }
}

std::vector<PeFile::ImportTable> PeFile::import_tables(bool delay_loaded) const {
  constexpr std::string_view name = "import directory";
  const std::uint32_t address = directory(delay_loaded ? 13 : 1);
  if (address == 0) return {};
  const Bytes entries = bytes_at(address, name);
  std::vector<ImportTable> tables;
  for (std::uint64_t at = 0;; at += delay_loaded ? 32 : 20) {
    const auto library = entries.get<std::uint32_t>(at + (delay_loaded ? 4 : 12), name);
    if (library == 0) return tables;
    if (tables.size() == 4096) entries.fail(0, name, "has no end");
    // Some linkers leave the look-up table out; the address table starts as a copy of it.
    const auto look_up = delay_loaded ? 0 : entries.get<std::uint32_t>(at, name);
    tables.push_back({bytes_at(library, "DLL name").c_string(0, "DLL name"),
                      look_up != 0 ? look_up : entries.get<std::uint32_t>(at + 16, name)});
  }
}

std::uint32_t PeFile::directory(std::uint32_t index) const {
  const std::uint64_t count_at = header_ + coff_header_size + (is_64_bit_ ? 108 : 92);
  if (!is_image_ || index >= bytes_.get<std::uint32_t>(count_at, "optional header")) return 0;
  return bytes_.get<std::uint32_t>(count_at + 4 + std::uint64_t{8} * index, "data directory");
}

Bytes PeFile::bytes_at(std::uint32_t address, std::string_view structure) const {
  for (const Section& section : sections_) {
    const std::uint64_t inside = base_ + address - section.address;
    if (inside < section.bytes.size()) return section.bytes.slice(inside, section.bytes.size() - inside, structure);
  }
  bytes_.fail(address, structure, "lies in no section");
}

}  // namespace cuwhy

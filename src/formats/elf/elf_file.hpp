// Little-endian ELF files of any CPU. Members throw DamagedData; wrap their use in `reading`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/module_file.hpp"

namespace cuwhy {

// A file can load into a process only if both have the same word size and CPU.
struct ElfTarget {
  bool is_64_bit = true;
  std::uint16_t machine = 0;

  bool operator==(const ElfTarget&) const = default;
};

// The parts of an ELF file that the dynamic loader reads.
struct ElfLinkage {
  ElfTarget target;
  std::string interpreter;
  std::string soname;
  std::vector<std::string> needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  bool skips_default_folders = false;  // -z nodefaultlib
};

class ElfFile final : public ModuleFile {
 public:
  static constexpr std::uint16_t cuda_machine = 190;

  struct Symbol {
    std::string name;
    std::uint64_t address;
    bool is_defined;
    bool is_weak;
    bool is_function;
    std::uint8_t other;
    std::uint64_t size;
  };

  static bool is_elf(const Bytes& bytes);
  explicit ElfFile(Bytes bytes);

  [[nodiscard]] ElfTarget target() const { return target_; }
  [[nodiscard]] ElfLinkage linkage() const;
  void each_symbol(bool dynamic, const std::function<void(const Symbol&)>& visit) const;

  [[nodiscard]] std::string cpu() const override;
  [[nodiscard]] std::vector<Section> sections() const override;
  [[nodiscard]] std::vector<ImportedSymbol> imports() const override;
  void each_export(const std::function<void(std::string_view, std::uint64_t)>& visit) const override;

 private:
  struct Segment {
    std::uint32_t type;
    std::uint64_t offset;
    std::uint64_t address;
    std::uint64_t file_size;
  };

  struct SectionHeader {
    std::uint32_t name;
    std::uint32_t type;
    std::uint64_t flags;
    std::uint64_t address;
    std::uint32_t link;
    std::uint64_t offset;
    std::uint64_t size;  // in the file
    std::uint64_t entry_size;
  };

  [[nodiscard]] bool is_cubin() const { return target_.machine == cuda_machine; }
  [[nodiscard]] std::vector<SectionHeader> section_headers() const;
  // Reads an address or size, at offset `wide` in a 64-bit file and at offset `narrow` in a 32-bit file.
  [[nodiscard]] std::uint64_t word(const Bytes& record, std::uint64_t wide, std::uint64_t narrow,
                                   std::string_view structure) const;
  [[nodiscard]] std::uint16_t half(std::uint64_t wide, std::uint64_t narrow) const;
  // Returns the bytes from a virtual address to the end of its segment.
  [[nodiscard]] Bytes bytes_at(std::uint64_t address, std::string_view structure) const;

  Bytes bytes_;
  ElfTarget target_;
  std::vector<Segment> segments_;
};

}  // namespace cuwhy

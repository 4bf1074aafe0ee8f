// Windows programs and DLLs, and the COFF objects that they are linked from. Members throw DamagedData.
#pragma once

#include "formats/module_file.hpp"

namespace cuwhy {

class PeFile final : public ModuleFile {
 public:
  static bool is_pe(const Bytes& bytes);
  // A COFF object has no magic number, so it is recognised by a known CPU and the lack of an optional header.
  static bool is_coff_object(const Bytes& bytes);
  explicit PeFile(Bytes bytes);

  [[nodiscard]] bool is_program() const;
  [[nodiscard]] std::vector<std::string> needed(bool delay_loaded) const;

  [[nodiscard]] std::string cpu() const override;
  [[nodiscard]] std::vector<Section> sections() const override { return sections_; }
  [[nodiscard]] std::vector<ImportedSymbol> imports() const override;
  void each_export(const std::function<void(std::string_view, std::uint64_t)>& visit) const override;

 private:
  struct ImportTable {
    std::string library;
    std::uint32_t names_address;
  };

  [[nodiscard]] std::vector<ImportTable> import_tables(bool delay_loaded) const;
  [[nodiscard]] std::uint32_t directory(std::uint32_t index) const;
  // Returns the bytes from a relative virtual address to the end of its section.
  [[nodiscard]] Bytes bytes_at(std::uint32_t address, std::string_view structure) const;

  Bytes bytes_;
  std::uint64_t header_ = 0;
  bool is_image_ = false;
  bool is_64_bit_ = true;
  std::uint64_t base_ = 0;
  std::vector<Section> sections_;
};

}  // namespace cuwhy

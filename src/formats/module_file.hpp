// What ELF and PE files have in common, as far as CUDA goes. Members throw DamagedData.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace cuwhy {

struct Section {
  enum class Use { Code, Constants, Data, Other };

  std::string name;
  Use use = Use::Other;
  std::uint64_t address = 0;
  Bytes bytes;
  std::uint64_t entry_size = 0;  // of a table
};

struct ImportedSymbol {
  std::string name;
  std::string library;  // empty where the format does not say
};

class ModuleFile {
 public:
  virtual ~ModuleFile() = default;

  [[nodiscard]] virtual std::string cpu() const = 0;
  [[nodiscard]] virtual std::vector<Section> sections() const = 0;
  [[nodiscard]] virtual std::vector<ImportedSymbol> imports() const = 0;
  // Visits each exported name with its address.
  virtual void each_export(const std::function<void(std::string_view, std::uint64_t)>& visit) const = 0;
};

}  // namespace cuwhy

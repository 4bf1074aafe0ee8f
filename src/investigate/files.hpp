// Collects the facts for `check`.
#pragma once

#include "collect/inventory.hpp"
#include "facts/facts.hpp"

namespace cuwhy {

// Without a GPU or a driver, this machine's are taken.
struct FileRequest {
  std::vector<std::string> paths;
  std::vector<std::string> gpus;
  std::optional<std::string> driver;
  std::string require;
};

Result<Facts> investigate_files(const Host& host, const FileRequest& request, const Progress& progress);

}  // namespace cuwhy

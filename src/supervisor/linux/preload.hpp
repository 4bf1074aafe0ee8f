#pragma once

#include "host/host.hpp"
#include "host/linux/preload_path.hpp"

namespace cuwhy {

struct Preload {
  Environment variables;
  std::unique_ptr<PreloadPath> path;  // It must outlive the program.
};

// Gives what makes a program load the recorder. The error says why this program must not.
Result<Preload> prepare_preload(const Host& host, const std::string& program_path);

}  // namespace cuwhy

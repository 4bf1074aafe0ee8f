#pragma once

#include "collect/inventory.hpp"

namespace cuwhy {

// Follows the needs of every binary in the inventory, as its system's loader would, and adds the libraries found.
void resolve_dependencies(const Host& host, const std::string& library_path, Inventory& inventory);

// Finds up to 4 copies or other major versions of a library: in `folders`, beside the requester, in the usual toolkit
// folders and in NVIDIA's Python packages.
std::vector<std::string> find_library_elsewhere(const Host& host, const std::string& name, const std::string& requester,
                                                std::vector<std::string> folders);

}  // namespace cuwhy

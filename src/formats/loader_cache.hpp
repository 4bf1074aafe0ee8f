// /etc/ld.so.cache, as ldconfig writes it.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace cuwhy {

struct CachedLibrary {
  std::string name;
  std::string path;
};

// Returns the libraries in the cache's order, which is the order in which the loader tries them.
Result<std::vector<CachedLibrary>> read_loader_cache(const Bytes& cache);

}  // namespace cuwhy

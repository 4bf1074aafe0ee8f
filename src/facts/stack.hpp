// A call stack, native or Python.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cuwhy {

struct Frame {
  std::string module;
  std::uint64_t offset = 0;
  std::string function;  // demangled; these three are empty where unknown
  std::string file;
  int line = 0;
  std::string build_id;  // of the module as it was loaded; no report holds it
};

// Innermost frame first.
using Stack = std::vector<Frame>;

}  // namespace cuwhy

#include "symbols/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace cuwhy {

std::string demangle(const std::string& name) {
  // Only _Z names are demangled, because __cxa_demangle would turn a kernel called "f" into the type "float".
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                          &std::free);
  return plain ? plain.get() : name;
}

}  // namespace cuwhy

#pragma once

#include <string>

namespace cuwhy {

// A name that is not mangled is returned unchanged.
std::string demangle(const std::string& name);

}  // namespace cuwhy

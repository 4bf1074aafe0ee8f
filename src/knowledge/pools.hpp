// The libraries that take GPU memory in large pieces and hand it out themselves.
#pragma once

#include <string_view>

namespace cuwhy {

// Gives "PyTorch", "JAX", "TensorFlow", "CuPy" or "RMM" for a path inside one of them, and otherwise nothing.
std::string_view pool_owner(std::string_view library);

}  // namespace cuwhy

#include "knowledge/pools.hpp"

#include "base/text.hpp"

namespace cuwhy {

std::string_view pool_owner(std::string_view library) {
  if (contains_any(library, {"/jax_plugins/", "/jaxlib/", "/jax_cuda", "xla_cuda_plugin"})) return "JAX";
  if (contains_any(library, {"libtensorflow", "_pywrap_tensorflow"})) return "TensorFlow";
  if (contains_any(library, {"/cupy/", "/cupy_backends/"})) return "CuPy";
  if (contains_any(library, {"/rmm/", "librmm"})) return "RMM";
  return contains(library, "libc10_cuda") ? "PyTorch" : "";
}

}  // namespace cuwhy

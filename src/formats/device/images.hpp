// A single cubin or PTX text. Everything here throws DamagedData.
#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "facts/binary.hpp"

namespace cuwhy {

struct ImageContents {
  Image image;
  bool has_code = false;
  bool is_cut_short = false;         // PTX that ends inside a function or a line
  std::vector<std::string> kernels;  // mangled
  int compiler = 0;                  // 1000 * major + 10 * minor; 0 if the image names no compiler
};

bool is_cubin(const Bytes& bytes);
ImageContents read_cubin(const Bytes& bytes);
// Reads only the cubin's header, which lacks some suffixes. For a cubin in a fatbin, use the fatbin entry's image.
Image cubin_image(const Bytes& bytes);

bool is_ptx(const Bytes& bytes);
ImageContents read_ptx(const Bytes& bytes);

}  // namespace cuwhy

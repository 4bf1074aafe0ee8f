#pragma once

#include <span>

namespace cuwhy {

// Bytes that can be read only once, such as a pipe's.
class InputStream {
 public:
  virtual ~InputStream() = default;
  // Returns the number of bytes read, which is 0 at the end of the stream. Throws DamagedData.
  virtual std::size_t read(std::span<char> into) = 0;
};

}  // namespace cuwhy

#pragma once

#include <memory>
#include <string>

#include "base/result.hpp"

namespace cuwhy {

// Zeroed memory that other processes reach by a path, and that vanishes with its last user.
class SharedMemory {
 public:
  static Result<std::unique_ptr<SharedMemory>> create(std::size_t size);
  virtual ~SharedMemory() = default;
  [[nodiscard]] virtual void* data() const = 0;
  [[nodiscard]] virtual std::string path() const = 0;
};

}  // namespace cuwhy

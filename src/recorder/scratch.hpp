#pragma once

#include <sys/mman.h>

#include <span>

namespace cuwhy::recorder {

// Zeroed memory that does not come from the program's allocator.
template <typename T>
class Scratch {
 public:
  explicit Scratch(std::size_t count)
      : count_(count), memory_(mmap(nullptr, size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (exists()) munmap(memory_, size());
  }

  [[nodiscard]] bool exists() const { return memory_ != MAP_FAILED; }
  [[nodiscard]] T* data() const { return static_cast<T*>(memory_); }
  [[nodiscard]] std::span<T> items() const { return {data(), count_}; }

 private:
  [[nodiscard]] std::size_t size() const { return (count_ + 1) * sizeof(T); }

  std::size_t count_;
  void* memory_;
};

}  // namespace cuwhy::recorder

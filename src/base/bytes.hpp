// Every read of a binary file goes through Bytes, which checks bounds and names what it was reading.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace cuwhy {

// A format's reader throws this on bad input. The reader's entry point turns it into an Error with `reading`.
class DamagedData : public std::runtime_error {
 public:
  DamagedData(std::string_view structure, std::uint64_t offset, std::string_view problem);
};

template <typename Read>
auto reading(Read read) -> Result<decltype(read())> {
  try {
    return read();
  } catch (const DamagedData& damage) {
    return Error{damage.what()};
  }
}

inline constexpr std::uint64_t largest_unpacked_entry = std::uint64_t{2} << 30U;

// Random access to data that need not fit in memory.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  [[nodiscard]] virtual bool read(std::uint64_t offset, std::span<char> into) const = 0;
};

// A range of a ByteSource, cheap to copy. Offsets are relative to the range; errors give offsets in the whole source.
class Bytes {
 public:
  explicit Bytes(std::shared_ptr<const ByteSource> source) : source_(std::move(source)), size_(source_->size()) {}
  static Bytes in_memory(std::string data);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size_ && length <= size_ - offset;
  }

  [[nodiscard]] Bytes slice(std::uint64_t offset, std::uint64_t length, std::string_view structure) const;
  // Returns this range copied into memory, which speeds up many small reads. A range over 16 MiB is not copied.
  [[nodiscard]] Bytes loaded(std::string_view structure) const;
  void read(std::uint64_t offset, std::span<char> into, std::string_view structure) const;
  [[nodiscard]] std::string text(std::uint64_t offset, std::uint64_t length, std::string_view structure) const;
  // Reads the text from `offset` up to the next zero byte.
  [[nodiscard]] std::string c_string(std::uint64_t offset, std::string_view structure) const;
  [[nodiscard]] bool starts_with(std::string_view magic) const;

  // Reads a little-endian integer, or a structure of such integers without padding.
  template <typename T>
  [[nodiscard]] T get(std::uint64_t offset, std::string_view structure) const {
    static_assert(std::endian::native == std::endian::little && std::has_unique_object_representations_v<T>);
    T value{};
    read(offset, {reinterpret_cast<char*>(&value), sizeof value}, structure);
    return value;
  }

  [[noreturn]] void fail(std::uint64_t offset, std::string_view structure, std::string_view problem) const;

 private:
  void require(std::uint64_t offset, std::uint64_t length, std::string_view structure) const;

  std::shared_ptr<const ByteSource> source_;
  std::uint64_t start_ = 0;
  std::uint64_t shown_start_ = 0;  // the range's offset in the original source, for error messages
  std::uint64_t size_ = 0;
};

}  // namespace cuwhy

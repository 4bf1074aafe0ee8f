#include "formats/archive/deflated.hpp"

#include <zlib.h>

#include <algorithm>
#include <deque>
#include <vector>

namespace cuwhy {
namespace {

constexpr std::uint64_t block_size = std::uint64_t{64} << 10U;
constexpr std::size_t blocks_kept = 64;

// An Inflater can be copied but never moved, because zlib's state points back at its z_stream.
class Inflater {
 public:
  Inflater() { inflateInit2(&stream_, -MAX_WBITS); }
  Inflater(const Inflater& other) : consumed_(other.consumed_), block_(other.block_), crc_(other.crc_) {
    inflateCopy(&stream_, const_cast<z_stream*>(&other.stream_));
  }
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  [[nodiscard]] std::uint64_t block() const { return block_; }
  [[nodiscard]] std::uint32_t crc() const { return static_cast<std::uint32_t>(crc_); }

  std::string next_block(const Bytes& deflated, std::uint64_t length) {
    std::string plain(length, '\0');
    stream_.next_out = reinterpret_cast<Bytef*>(plain.data());
    stream_.avail_out = static_cast<uInt>(length);
    while (stream_.avail_out > 0) {
      std::string input =
          deflated.text(consumed_, std::min<std::uint64_t>(16384, deflated.size() - consumed_), "compressed data");
      stream_.next_in = reinterpret_cast<Bytef*>(input.data());
      stream_.avail_in = static_cast<uInt>(input.size());
      const int status = inflate(&stream_, Z_NO_FLUSH);
      consumed_ += input.size() - stream_.avail_in;
      if (status != Z_OK && (status != Z_STREAM_END || stream_.avail_out > 0))
        deflated.fail(consumed_, "compressed data", "does not unpack");
    }
    crc_ = crc32(crc_, reinterpret_cast<const Bytef*>(plain.data()), static_cast<uInt>(length));
    ++block_;
    return plain;
  }

 private:
  z_stream stream_{};
  std::uint64_t consumed_ = 0;
  std::uint64_t block_ = 0;
  uLong crc_ = 0;
};

class DeflatedSource final : public ByteSource {
 public:
  DeflatedSource(Bytes deflated, std::uint64_t size, std::uint32_t crc)
      : deflated_(std::move(deflated)),
        size_(size),
        crc_(crc),
        blocks_per_snapshot_(std::max<std::uint64_t>(8, size / block_size / 256)) {}

  [[nodiscard]] std::uint64_t size() const override { return size_; }

  [[nodiscard]] bool read(std::uint64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const std::size_t length = block(offset / block_size).copy(into.data(), into.size(), offset % block_size);
      into = into.subspan(length);
      offset += length;
    }
    return true;
  }

 private:
  const std::string& block(std::uint64_t number) const {
    const auto kept = std::ranges::find(recent_, number, &std::pair<std::uint64_t, std::string>::first);
    if (kept != recent_.end()) return kept->second;
    if (!snapshots_.empty()) {
      const Inflater& nearest =
          snapshots_[std::min<std::uint64_t>(number / blocks_per_snapshot_, snapshots_.size() - 1)];
      if (current_->block() > number || current_->block() < nearest.block())
        current_ = std::make_unique<Inflater>(nearest);
    }
    while (current_->block() <= number) {
      const std::uint64_t next = current_->block();
      if (next == snapshots_.size() * blocks_per_snapshot_) snapshots_.emplace_back(*current_);
      recent_.emplace_front(next, current_->next_block(deflated_, std::min(block_size, size_ - next * block_size)));
      if (recent_.size() > blocks_kept) recent_.pop_back();
    }
    if (current_->block() * block_size >= size_ && current_->crc() != crc_)
      deflated_.fail(0, "compressed data", "fails its checksum");
    return recent_.front().second;
  }

  Bytes deflated_;
  std::uint64_t size_;
  std::uint32_t crc_;
  std::uint64_t blocks_per_snapshot_;
  mutable std::unique_ptr<Inflater> current_ = std::make_unique<Inflater>();
  mutable std::deque<Inflater> snapshots_;
  mutable std::deque<std::pair<std::uint64_t, std::string>> recent_;
};

}  // namespace

Bytes inflate_on_demand(Bytes deflated, std::uint64_t size, std::uint32_t crc) {
  return Bytes(std::make_shared<DeflatedSource>(std::move(deflated), size, crc));
}

}  // namespace cuwhy

// The live allocations by address, in a hash table that grows with them up to a limit.
#pragma once

#include <span>

#include "recorder/arch.hpp"
#include "wire/events.hpp"

namespace cuwhy::recorder {

// Each of these numbers its things by itself. A handle stands for physical memory, or for an array.
enum class Space : std::uint8_t { Driver, Tensor, Handle };

struct LiveBuffer {
  Word address;  // 0: none
  std::uint64_t bytes;
  Word owner;  // A block's context, a mapping's handle, or the number of references to a handle.
  wire::StringId stack;
  Space space;
  bool is_managed;
  bool is_mapping;
  std::uint8_t books;  // 1 + the GPU's number; 0 if no ledger counts it
  std::uint16_t holder;
};

class BufferTable {
 public:
  [[nodiscard]] LiveBuffer* find(Word address, Space space) const;
  // Gives the empty place for a buffer that is not in the table, or null if there is no room.
  LiveBuffer* claim(Word address);
  // Another buffer can move into its place.
  void remove(LiveBuffer& buffer);
  [[nodiscard]] std::span<LiveBuffer> places() const { return places_; }

 private:
  [[nodiscard]] std::size_t wrapped(std::size_t place) const { return place & (places_.size() - 1); }
  [[nodiscard]] LiveBuffer& empty_place(Word address) const;
  bool grow();

  std::span<LiveBuffer> places_;
  std::size_t count_ = 0;
};

}  // namespace cuwhy::recorder

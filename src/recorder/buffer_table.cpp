#include "recorder/buffer_table.hpp"

#include <sys/mman.h>

#include <utility>

#include "recorder/hash.hpp"
#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {

LiveBuffer* BufferTable::find(Word address, Space space) const {
  for (std::size_t place = mix(0, address); !places_.empty(); ++place) {
    LiveBuffer& held = places_[wrapped(place)];
    if (held.address == 0) break;
    if (held.address == address && held.space == space) return &held;
  }
  return nullptr;
}

LiveBuffer& BufferTable::empty_place(Word address) const {
  std::size_t place = mix(0, address);
  while (places_[wrapped(place)].address != 0) ++place;
  return places_[wrapped(place)];
}

[[gnu::noinline]] bool BufferTable::grow() {
  constexpr std::size_t most = std::size_t{1} << 22U;
  const std::size_t size = places_.empty() ? 1024 : 2 * places_.size();
  if (size > most) return false;
  const SlowPath slow;
  void* memory = mmap(nullptr, size * sizeof(LiveBuffer), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return false;
  const std::span<LiveBuffer> old = std::exchange(places_, {static_cast<LiveBuffer*>(memory), size});
  for (const LiveBuffer& buffer : old) {
    if (buffer.address != 0) empty_place(buffer.address) = buffer;
  }
  if (!old.empty()) munmap(old.data(), old.size_bytes());
  return true;
}

LiveBuffer* BufferTable::claim(Word address) {
  if (count_ >= places_.size() * 3 / 4 && !grow()) return nullptr;
  ++count_;
  return &empty_place(address);
}

// Later entries move up, so that a search never meets a hole.
void BufferTable::remove(LiveBuffer& buffer) {
  auto hole = static_cast<std::size_t>(&buffer - places_.data());
  for (std::size_t next = wrapped(hole + 1); places_[next].address != 0; next = wrapped(next + 1)) {
    if (wrapped(next - mix(0, places_[next].address)) < wrapped(next - hole)) continue;
    places_[hole] = places_[next];
    hole = next;
  }
  places_[hole] = {};
  --count_;
}

}  // namespace cuwhy::recorder

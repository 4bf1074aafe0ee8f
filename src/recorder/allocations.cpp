#include "recorder/allocations.hpp"

#include <sched.h>

#include "recorder/call_sites.hpp"
#include "recorder/hash.hpp"

namespace cuwhy::recorder {
namespace {

using wire::Buffer;

constexpr std::size_t table_size = 1U << 16U;

struct FreedRing {
  std::array<Buffer, 2048> buffers;
  std::size_t end;
};

// Tensors come and go far faster than the driver's blocks, and so have a ring of their own.
struct Allocations {
  std::atomic<bool> is_locked;
  std::atomic<bool> has_gaps;
  std::size_t count;
  std::array<Buffer, table_size> live;
  std::array<FreedRing, 2> freed;
};
constinit Allocations allocations{};

class AllocationsLock {
 public:
  AllocationsLock() {
    for (int turn = 0; turn < 2000 && !is_held_; ++turn) {
      is_held_ = !allocations.is_locked.exchange(true, std::memory_order_acquire);
      if (!is_held_) sched_yield();
    }
    if (!is_held_) allocations.has_gaps = true;
  }
  AllocationsLock(const AllocationsLock&) = delete;
  AllocationsLock& operator=(const AllocationsLock&) = delete;
  ~AllocationsLock() {
    if (is_held_) allocations.is_locked.store(false, std::memory_order_release);
  }
  explicit operator bool() const { return is_held_; }

 private:
  bool is_held_ = false;
};

bool is_tensor(const Buffer& buffer) { return buffer.kind == wire::BufferKind::Tensor; }
std::size_t home_of(Word address) { return mix(0, address) % table_size; }

// Gives the buffer's place, or the empty one where it belongs.
std::size_t place_of(Word address, bool of_tensor) {
  std::size_t place = home_of(address);
  for (;; place = (place + 1) % table_size) {
    const Buffer& held = allocations.live[place];
    if (held.address == 0 || (held.address == address && is_tensor(held) == of_tensor)) return place;
  }
}

// Later entries move up, so that a search never meets a hole.
void remove_at(std::size_t hole) {
  for (std::size_t next = (hole + 1) % table_size; allocations.live[next].address != 0;
       next = (next + 1) % table_size) {
    if ((next - home_of(allocations.live[next].address)) % table_size < (next - hole) % table_size) continue;
    allocations.live[hole] = allocations.live[next];
    hole = next;
  }
  allocations.live[hole] = {};
  --allocations.count;
}

using TensorReport = void(Word, std::int64_t, Word, Word, Word);
constinit std::atomic<TensorReport*> real_tensor_report{};

// Smaller tensors share blocks that are seldom given back, and are too many to take a stack for.
void report_tensor(Word address, std::int64_t bytes, Word allocated, Word reserved, Word device) {
  constexpr std::int64_t smallest = 1 << 20;
  if (bytes >= smallest) note_allocated(address, static_cast<std::uint64_t>(bytes), wire::BufferKind::Tensor);
  if (bytes <= -smallest) note_freed(address, true);
  real_tensor_report.load(std::memory_order_relaxed)(address, bytes, allocated, reserved, device);
}

}  // namespace

void note_allocated(Word address, std::uint64_t bytes, wire::BufferKind kind) {
  if (address == 0) return;
  const Buffer buffer{address, bytes, current_call_site(0).stack, 0, kind, 0};
  const AllocationsLock lock;
  if (!lock) return;
  Buffer& place = allocations.live[place_of(address, is_tensor(buffer))];
  if (place.address == 0 && allocations.count >= table_size * 3 / 4) {
    allocations.has_gaps = true;
    return;
  }
  if (place.address == 0) ++allocations.count;
  place = buffer;
}

std::uint64_t note_freed(Word address, bool is_tensor) {
  if (address == 0) return 0;
  const wire::StringId stack = current_call_site(0).stack;
  const AllocationsLock lock;
  const std::size_t place = lock ? place_of(address, is_tensor) : 0;
  if (!lock || allocations.live[place].address == 0) return 0;
  FreedRing& ring = allocations.freed[is_tensor ? 1 : 0];
  Buffer& freed = ring.buffers[ring.end++ % ring.buffers.size()] = allocations.live[place];
  freed.freed = stack;
  freed.is_freed = 1;
  remove_at(place);
  return freed.bytes;
}

void note_unmapped(Word address, std::uint64_t bytes) {
  for (std::uint64_t done = 0, step = 1; done < bytes && step != 0; done += step) step = note_freed(address + done);
}

void find_buffers(wire::Access& access) {
  const AllocationsLock lock;
  access.buffers_are_complete = allocations.has_gaps ? 0 : 1;
  if (!lock) return;
  const auto holds = [&access](const Buffer& buffer) {
    return buffer.address < access.address + access.precision && access.address < buffer.address + buffer.bytes;
  };
  auto& [block, tensor, freed_block, freed_tensor, below, above] = access.buffers;
  for (const Buffer& buffer : allocations.live) {
    if (buffer.address == 0) continue;
    if (holds(buffer)) {
      (is_tensor(buffer) ? tensor : block) = buffer;
    } else if (buffer.address < access.address) {
      const Word end = buffer.address + buffer.bytes;
      if (end > below.address + below.bytes || (end == below.address + below.bytes && is_tensor(buffer)))
        below = buffer;
    } else if (above.address == 0 || buffer.address < above.address) {
      above = buffer;
    }
  }
  for (const FreedRing& ring : allocations.freed) {
    for (std::size_t age = 0; age < ring.buffers.size(); ++age) {
      const Buffer& buffer = ring.buffers[(ring.end + age) % ring.buffers.size()];
      if (holds(buffer)) (is_tensor(buffer) ? freed_tensor : freed_block) = buffer;
    }
  }
}

Word watch_tensors(Word real) {
  if (real == 0 || real == address_of(&report_tensor)) return 0;
  real_tensor_report = pointer_at<TensorReport>(real);
  return address_of(&report_tensor);
}

}  // namespace cuwhy::recorder

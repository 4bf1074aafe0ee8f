#include "recorder/allocations.hpp"

#include <sched.h>

#include "recorder/attachment.hpp"
#include "recorder/driver.hpp"
#include "recorder/process.hpp"

namespace cuwhy::recorder {
namespace {

using wire::Buffer;

struct FreedRing {
  std::array<Buffer, 2048> buffers;
  std::size_t end;
};

// Tensors come and go far faster than the driver's blocks, and so have a ring of their own.
struct Allocations {
  std::atomic<bool> is_locked;
  std::atomic<bool> has_gaps;
  BufferTable live;
  const wire::Process* bookkeeper;
  std::array<std::atomic<bool>, 16> wants_books;
  std::array<Books, 16> books;
  std::array<FreedRing, 2> freed;
};
constinit Allocations allocations{};

class AllocationsLock {
 public:
  AllocationsLock() {
    for (int turn = 0; turn < 200'000 && !is_held_; ++turn) {
      is_held_ = !allocations.is_locked.exchange(true, std::memory_order_acquire);
      if (is_held_ || (turn >= 100 && allocations.has_gaps)) break;
      sched_yield();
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

bool is_countable(int gpu) { return gpu >= 0 && gpu < std::ssize(allocations.books); }

// A forked child inherits its parent's buffers, and must not write in its parent's ledger.
Books* books_of(int gpu) {
  if (!is_countable(gpu) || allocations.bookkeeper != claimed_process.load(std::memory_order_relaxed)) return nullptr;
  Books& books = allocations.books[static_cast<std::size_t>(gpu)];
  if (books.ledger() == nullptr) return nullptr;
  if (allocations.has_gaps.load(std::memory_order_relaxed)) books.ledger()->has_gaps = 1;
  return &books;
}

[[gnu::noinline]] void claim_ledger(int gpu) {
  const SlowPath slow;
  const wire::Process* process = claim_process(slow);
  if (process == nullptr || (allocations.bookkeeper != nullptr && allocations.bookkeeper != process)) return;
  for (wire::Ledger& ledger : recording()->ledgers) {
    std::int32_t free = 0;
    if (!ledger.pid.compare_exchange_strong(free, process->pid)) continue;
    ++recording()->ledgers_claimed;
    ledger.process = static_cast<std::int32_t>(process - recording()->processes.data());
    ledger.ordinal = gpu;
    allocations.bookkeeper = process;
    allocations.books[static_cast<std::size_t>(gpu)].open(ledger, process->launch_clock);
    return;
  }
}

// The driver is asked outside the lock, since it can take its time.
[[gnu::noinline]] void open_books(int gpu) {
  wire::Ledger* ledger = nullptr;
  if (const AllocationsLock lock; lock && !allocations.wants_books[static_cast<std::size_t>(gpu)].exchange(true)) {
    claim_ledger(gpu);
    ledger = allocations.books[static_cast<std::size_t>(gpu)].ledger();
  }
  if (ledger == nullptr) return;
  const SlowPath slow;
  DriverFunction("cuDeviceGetUuid")(ledger->uuid.data(), gpu);
  DriverFunction("cuDeviceTotalMem_v2")(&ledger->total_bytes, gpu);
}

void ensure_books(int gpu) {
  if (is_countable(gpu) && !allocations.wants_books[static_cast<std::size_t>(gpu)].load(std::memory_order_acquire))
    open_books(gpu);
}

Buffer as_buffer(const LiveBuffer& live) {
  const wire::BufferKind kind = live.is_managed ? wire::BufferKind::Managed : wire::BufferKind::Device;
  return {live.address, live.bytes, live.stack, 0, live.space == Space::Tensor ? wire::BufferKind::Tensor : kind, 0};
}

void release_handle(Word handle);

void forget(LiveBuffer& place, wire::StringId stack) {
  const LiveBuffer buffer = place;
  allocations.live.remove(place);
  if (Books* books = books_of(buffer.books - 1)) books->subtract(buffer.holder, buffer.bytes);
  if (buffer.is_mapping) release_handle(buffer.owner);
  if (stack == 0) return;
  FreedRing& ring = allocations.freed[buffer.space == Space::Tensor ? 1 : 0];
  Buffer& freed = ring.buffers[ring.end++ % ring.buffers.size()] = as_buffer(buffer);
  freed.freed = stack;
  freed.is_freed = 1;
}

[[gnu::noinline]] void release_handle(Word handle) {
  LiveBuffer* memory = allocations.live.find(handle, Space::Handle);
  if (memory != nullptr && --memory->owner == 0) forget(*memory, 0);
}

void retain_handle(Word handle) {
  if (LiveBuffer* memory = allocations.live.find(handle, Space::Handle)) ++memory->owner;
}

bool is_tensor(const Buffer& buffer) { return buffer.kind == wire::BufferKind::Tensor; }

}  // namespace

void note_allocated(LiveBuffer buffer, const HolderKey& holder, int gpu) {
  if (buffer.address == 0) return;
  ensure_books(gpu);
  const AllocationsLock lock;
  if (!lock) return;
  // Another thread can be given an address before the call that freed it has returned.
  if (LiveBuffer* stale = allocations.live.find(buffer.address, buffer.space)) [[unlikely]]
    forget(*stale, 0);
  LiveBuffer* place = allocations.live.claim(buffer.address);
  if (place == nullptr) allocations.has_gaps = true;
  Books* books = books_of(gpu);
  if (place == nullptr) return;
  if (books != nullptr) {
    buffer.books = static_cast<std::uint8_t>(gpu + 1);
    buffer.holder = books->add(holder, buffer.bytes);
  }
  *place = buffer;
  if (buffer.is_mapping) retain_handle(buffer.owner);
}

void note_freed(Word address, Space space, wire::StringId stack) {
  const AllocationsLock lock;
  if (LiveBuffer* buffer = lock ? allocations.live.find(address, space) : nullptr) forget(*buffer, stack);
}

void note_unmapped(Word address, std::uint64_t bytes, wire::StringId stack) {
  const AllocationsLock lock;
  for (const Word end = address + bytes; lock && address < end;) {
    LiveBuffer* mapping = allocations.live.find(address, Space::Driver);
    if (mapping == nullptr) return;
    address += mapping->bytes;
    forget(*mapping, stack);
  }
}

void note_handle_retained(Word handle) {
  if (const AllocationsLock lock; lock) retain_handle(handle);
}

void note_handle_released(Word handle) {
  if (const AllocationsLock lock; lock) release_handle(handle);
}

void note_context_destroyed(Word context, int gpu) {
  const AllocationsLock lock;
  if (!lock) return;
  for (LiveBuffer& place : allocations.live.places()) {
    while (place.address != 0 && place.space == Space::Driver && !place.is_mapping &&
           (context != 0 ? place.owner == context : place.books == gpu + 1))
      forget(place, 0);
  }
}

void note_refusal(const wire::Refusal& refusal, int gpu) {
  ensure_books(gpu);
  const AllocationsLock lock;
  if (Books* books = lock ? books_of(gpu) : nullptr) books->note_refusal(refusal);
}

void find_buffers(wire::Access& access) {
  const AllocationsLock lock;
  access.buffers_are_complete = allocations.has_gaps ? 0 : 1;
  if (!lock) return;
  const auto holds = [&access](const Buffer& buffer) {
    return buffer.address < access.address + access.precision && access.address < buffer.address + buffer.bytes;
  };
  auto& [block, tensor, freed_block, freed_tensor, below, above] = access.buffers;
  for (const LiveBuffer& live : allocations.live.places()) {
    // A page has many small tensors, and nothing tells which of them was meant.
    if (live.address == 0 || live.space == Space::Handle || (live.space == Space::Tensor && live.stack == 0)) continue;
    const Buffer buffer = as_buffer(live);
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

}  // namespace cuwhy::recorder

#include "recorder/launches.hpp"

#include <algorithm>
#include <utility>

#include "recorder/call_sites.hpp"
#include "recorder/driver.hpp"
#include "recorder/hash.hpp"
#include "recorder/own_memory.hpp"
#include "recorder/process.hpp"
#include "recorder/progress.hpp"
#include "recorder/stack.hpp"

namespace cuwhy::recorder {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

struct RecordedEvent {
  std::atomic<Word> event;
  std::atomic<Word> stream;
  std::atomic<std::uint64_t> epoch;
};

// A collision here or in Process::synchronised forgets a synchronisation, which only leaves more suspects.
constinit std::array<RecordedEvent, 256> recorded_events{};
constinit std::array<std::atomic<Word>, 16> capturing_streams{};
constinit std::atomic<int> open_captures{};

void increment(std::atomic<std::uint64_t>& counter) { counter.store(counter.load(relaxed) + 1, relaxed); }

wire::Thread* thread_record() { return this_thread.record != nullptr ? this_thread.record : claim_thread(); }

// Other streams join a capture by waiting for its events, and only the driver knows which have.
[[gnu::noinline]] bool is_capturing(Word stream, Word handle) {
  if (std::ranges::any_of(capturing_streams, [stream](const std::atomic<Word>& held) { return held == stream; }))
    return true;
  const SlowPath slow;
  int status = 0;
  return stream == handle && DriverFunction("cuStreamIsCapturing")(handle, &status) && status != 0;
}

wire::Process* unpoisoned_process() {
  wire::Process* process = claimed_process.load(relaxed);
  return process != nullptr && process->poisoned.load(relaxed) == 0 ? process : nullptr;
}

// The latest launch of this thread, against which a synchronisation checks the progress counter.
struct LatestLaunch {
  Word stream;
  Word context;
  std::uint64_t epoch;
  Ticket ticket;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local LatestLaunch latest_launch{};

wire::LatestOfStream& latest_of(wire::Process& process, Word stream) {
  return process.latest[mix(0, stream) % wire::max_streams];
}

// The caller fills the cell in place. A copy of fields that were only just stored would stall the processor.
struct OpenEvent {
  wire::Event& event;
  std::uint32_t number;

  void publish() const { std::atomic_ref(event.number).store(number, std::memory_order_release); }
};

OpenEvent open_event(wire::Process& process, wire::EventKind kind, Word stream) {
  const std::uint64_t place = process.events_end.fetch_add(1, relaxed);
  wire::Event& cell = process.events[place % wire::event_ring_size];
  __builtin_prefetch(&process.events[(place + 1) % wire::event_ring_size], 1);
  if (cell.number != 0 && wire::is_launch(cell.kind) && (cell.stream != stream || !wire::is_launch(kind)))
    latest_of(process, cell.stream).launch = cell;
  cell = {};
  cell.stream = stream;
  cell.kind = kind;
  return {cell, static_cast<std::uint32_t>(place + 1)};
}

OpenEvent open_work(wire::Process& process, wire::EventKind kind, Word stream, Ticket ticket) {
  const OpenEvent open = open_event(process, kind, stream);
  open.event.context = this_thread.context();
  open.event.epoch = current_epoch.load(relaxed);
  open.event.channel = ticket.channel;
  open.event.ticket = ticket.value;
  return open;
}

// Driver 580 keeps a function's address on the GPU here. Whoever uses it checks it against the kernel's size.
[[gnu::noinline]] void find_address(Word handle, KernelKind kind) {
  constexpr Word address_in_function = 104;
  const SlowPath slow;
  Word function = handle;
  if (kind == KernelKind::Kernel && !DriverFunction("cuKernelGetFunction")(&function, handle)) return;
  const Word address = read_if_mapped(function + address_in_function).value_or(0);
  if (address != 0 && address % 128 == 0)
    remember_address(handle, address, static_cast<std::uint32_t>(current_capability(slow)));
}

}  // namespace

Word identify_stream(Word handle, bool per_thread_default) {
  constexpr Word per_thread_stream = 2;
  refresh_current_context();
  if (handle > per_thread_stream) return handle;
  const bool per_thread = handle == per_thread_stream || (handle == 0 && per_thread_default);
  return per_thread ? mix(this_thread.context(), address_of(&this_thread))
                    : wire::legacy_stream_of(this_thread.context());
}

void note_work() {
  if (wire::Thread* thread = thread_record()) increment(thread->work);
}

void note_launch(const QueuedLaunch& launch) {
  wire::Thread* thread = thread_record();
  if (thread == nullptr) return;
  increment(thread->work);
  increment(thread->launches);
  wire::Process* process = unpoisoned_process();
  if (process == nullptr) return;
  if (process->launch_clock.load(relaxed) == 0) note_milestone(*process, wire::Milestone::Launched);
  increment(process->launch_clock);
  const auto [name, is_first_launch] = find_launched_kernel(launch.handle);
  const bool is_kernel = name.kind == KernelKind::Function || name.kind == KernelKind::Kernel;
  const Word stream = identify_stream(launch.stream.handle, launch.stream.per_thread_default);
  if (is_kernel && is_first_launch) find_address(launch.handle, name.kind);
  if (any_capture_open() && is_capturing(stream, launch.stream.handle)) return;
  const CallSite site = current_call_site(launch.handle);
  const Ticket ticket = latest_ticket(launch.stream.handle, launch.stream.per_thread_default, launch.kind);
  const OpenEvent open = open_work(*process, launch.kind, stream, ticket);
  wire::Event& event = open.event;
  const auto narrow = [](std::uint32_t size) { return static_cast<std::uint16_t>(size); };
  if ((name.kind == KernelKind::Graph) == (launch.kind == wire::EventKind::Graph)) event.kernel = name.name;
  event.stack = site.stack;
  event.grid_x = launch.grid[0];
  event.grid_y_and_z = {narrow(launch.grid[1]), narrow(launch.grid[2])};
  event.block = {narrow(launch.block[0]), narrow(launch.block[1]), narrow(launch.block[2])};
  event.may_overlap = launch.may_overlap ? 1 : 0;
  event.is_backward = site.is_backward ? 1 : 0;
  latest_launch = {stream, event.context, event.epoch, ticket};
  open.publish();
}

void note_queued_transfer(StreamArgument stream) {
  note_work();
  const Word identity = identify_stream(stream.handle, stream.per_thread_default);
  wire::Process* process = unpoisoned_process();
  // While any capture is open, this stream may have joined it.
  if (process == nullptr || any_capture_open()) return;
  const Ticket ticket = latest_ticket(stream.handle, stream.per_thread_default, wire::EventKind::Transfer);
  open_work(*process, wire::EventKind::Transfer, identity, ticket).publish();
}

void note_event_awaited(Word event, Word stream) {
  wire::Process* process = unpoisoned_process();
  if (process == nullptr || any_capture_open()) return;
  const RecordedEvent& cell = recorded_events[mix(0, event) % recorded_events.size()];
  const OpenEvent open = open_event(*process, wire::EventKind::Wait, stream);
  wire::Event& wait = open.event;
  if (cell.event.load(relaxed) == event) {
    wait.context = cell.stream.load(relaxed);
    wait.epoch = cell.epoch.load(relaxed);
  }
  open.publish();
  if (wait.context != 0) latest_of(*process, wait.context).wait = wait;
}

void note_synchronised(Word stream_or_context, std::uint64_t epoch) {
  wire::Process* process = unpoisoned_process();
  if (process == nullptr) return;
  if ((stream_or_context == latest_launch.stream || stream_or_context == latest_launch.context) &&
      epoch > latest_launch.epoch)
    check_ticket_was_reached(std::exchange(latest_launch.ticket, {}));
  wire::Synchronised& cell = process->synchronised[mix(0, stream_or_context) % wire::max_synchronised_streams];
  if (cell.stream_or_context.load(relaxed) == stream_or_context) epoch = std::max(epoch, cell.epoch.load(relaxed));
  cell.stream_or_context.store(stream_or_context, relaxed);
  cell.epoch.store(epoch, relaxed);
}

void note_event_recorded(Word event, Word stream, std::uint64_t epoch) {
  RecordedEvent& cell = recorded_events[mix(0, event) % recorded_events.size()];
  cell.event.store(event, relaxed);
  cell.stream.store(stream, relaxed);
  cell.epoch.store(epoch, relaxed);
}

void note_event_finished(Word event) {
  const RecordedEvent& cell = recorded_events[mix(0, event) % recorded_events.size()];
  if (cell.event.load(relaxed) == event) note_synchronised(cell.stream.load(relaxed), cell.epoch.load(relaxed));
}

void note_capture_begun(Word stream) {
  for (std::atomic<Word>& held : capturing_streams) {
    Word free = 0;
    if (!held.compare_exchange_strong(free, stream)) continue;
    ++open_captures;
    break;
  }
  const SlowPath slow;
  wire::Process* process = claim_process(slow);
  if (process == nullptr) return;
  // Some programs capture on every step. The same stack depth is taken for the same place.
  static constinit std::atomic<Word> last_place{};
  const Word place = address_of(__builtin_frame_address(0));
  if (last_place.exchange(place) != place) locate_frames(unwind(), process->capture_stack);
}

void note_capture_ended(Word stream) {
  for (std::atomic<Word>& held : capturing_streams) {
    Word expected = stream;
    if (held.compare_exchange_strong(expected, 0)) --open_captures;
  }
}

bool any_capture_open() { return open_captures.load(relaxed) > 0; }

}  // namespace cuwhy::recorder

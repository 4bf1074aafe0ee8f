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
bool is_capturing(Word stream, Word handle) {
  if (!any_capture_open()) return false;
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

void append(wire::Process& process, wire::Event& event) {
  const std::uint64_t place = process.events_end.fetch_add(1, relaxed);
  wire::Event& cell = process.events[place % wire::event_ring_size];
  cell = event;
  event.number = static_cast<std::uint32_t>(place + 1);
  std::atomic_ref(cell.number).store(event.number, std::memory_order_release);
}

void queue(wire::Process& process, wire::Event& event, StreamArgument stream) {
  const Ticket ticket = latest_ticket(stream.handle, stream.per_thread_default, event.kind);
  event.context = this_thread.context();
  event.epoch = current_epoch.load(relaxed);
  event.channel = ticket.channel;
  event.ticket = ticket.value;
  append(process, event);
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

void note_launch(wire::Event event, Word handle, StreamArgument stream) {
  wire::Thread* thread = thread_record();
  if (thread == nullptr) return;
  increment(thread->work);
  increment(thread->launches);
  wire::Process* process = unpoisoned_process();
  if (process == nullptr) return;
  if (process->launch_clock.load(relaxed) == 0) note_milestone(*process, wire::Milestone::Launched);
  increment(process->launch_clock);
  const auto [name, is_first_launch] = find_launched_kernel(handle);
  const bool is_kernel = name.kind == KernelKind::Function || name.kind == KernelKind::Kernel;
  event.stream = identify_stream(stream.handle, stream.per_thread_default);
  if (is_kernel && is_first_launch) find_address(handle, name.kind);
  if (is_capturing(event.stream, stream.handle)) return;
  const CallSite site = current_call_site(handle);
  if ((name.kind == KernelKind::Graph) == (event.kind == wire::EventKind::Graph)) event.kernel = name.name;
  event.stack = site.stack;
  event.is_backward = site.is_backward ? 1 : 0;
  queue(*process, event, stream);
  latest_of(*process, event.stream).launch = event;
  latest_launch = {event.stream, event.context, event.epoch, {event.channel, event.ticket}};
}

void note_queued_transfer(StreamArgument stream) {
  note_work();
  wire::Event event{.stream = identify_stream(stream.handle, stream.per_thread_default),
                    .kind = wire::EventKind::Transfer};
  // While any capture is open, this stream may have joined it.
  if (wire::Process* process = unpoisoned_process(); process != nullptr && !any_capture_open())
    queue(*process, event, stream);
}

void note_event_awaited(Word event, Word stream) {
  wire::Process* process = unpoisoned_process();
  if (process == nullptr || any_capture_open()) return;
  const RecordedEvent& cell = recorded_events[mix(0, event) % recorded_events.size()];
  wire::Event wait{.stream = stream, .kind = wire::EventKind::Wait};
  if (cell.event.load(relaxed) == event) {
    wait.context = cell.stream.load(relaxed);
    wait.epoch = cell.epoch.load(relaxed);
  }
  append(*process, wait);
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

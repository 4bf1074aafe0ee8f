#include "recorder/progress.hpp"

#include <algorithm>

#include "recorder/driver.hpp"
#include "recorder/own_memory.hpp"
#include "recorder/process.hpp"

namespace cuwhy::recorder {
namespace {

// These are the offsets in driver 580. A stream has a marker, which lists the work that the stream must wait for.
constexpr Word default_stream_in_context = 0x68;
constexpr Word marker_in_stream = 0x268;
constexpr Word owner_in_channel = 0x9410;
constexpr Word issued_in_channel = 0x9418;
constexpr Word semaphore_in_channel = 0x9430;

struct Marker {
  std::array<Word, 2> owners;
  std::uint32_t count;
  Word entries;
  std::uint32_t capacity;
};

struct MarkerEntry {
  std::uint32_t form;
  std::array<Word, 4> words;

  [[nodiscard]] Word channel() const { return form == 1 ? words[0] : form == 3 ? words[2] : 0; }
  [[nodiscard]] Word ticket() const { return form == 1 ? words[1] : words[3]; }
};

// The pointers that were found good for a stream. A marker of 0 says that they were not.
struct KnownStream {
  Word holder;
  Word stream;
  Word marker;
  Word entries;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<KnownStream, 64> known_streams{};
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t streams_examined = 0;

struct KnownChannel {
  std::atomic<Word> channel;
  std::atomic<Word> semaphore;  // 0 until the channel has passed its checks
};
constinit std::array<KnownChannel, wire::max_channels> known_channels{};
constinit std::atomic<int> streams_refused{};
constinit std::atomic<int> checks_made{};

[[gnu::noinline]] KnownStream examine_stream(Word holder) {
  const SlowPath slow;
  const Word stream = read_if_mapped(holder).value_or(0);
  const Word address = read_if_mapped(stream + marker_in_stream).value_or(0);
  const Marker marker = read_if_mapped<Marker>(address).value_or(Marker{});
  const bool is_marker = marker.count <= marker.capacity && marker.capacity >= 1 && marker.capacity <= 1024 &&
                         read_if_mapped<MarkerEntry>(marker.entries + (marker.capacity - 1) * sizeof(MarkerEntry));
  if (is_marker) return {holder, stream, address, marker.entries};
  ++streams_refused;
  return {holder, 0, 0, 0};
}

[[gnu::noinline]] void examine_channel(std::size_t index, Word channel, Word ticket, wire::Progress& progress) {
  const SlowPath slow;
  const Word semaphore = read_if_mapped(channel + semaphore_in_channel).value_or(0);
  const auto addresses = read_if_mapped<std::array<Word, 4>>(semaphore).value_or(std::array<Word, 4>{});
  const std::optional<std::uint32_t> counter = read_if_mapped<std::uint32_t>(addresses[2]);
  const Word issued = read_if_mapped(channel + issued_in_channel).value_or(0);
  constexpr std::uint32_t longest_queue = 1U << 16U;
  if (!counter || addresses[1] != addresses[2] || read_if_mapped(channel) != read_if_mapped(channel + owner_in_channel))
    return;
  if (issued - ticket > longest_queue || static_cast<std::uint32_t>(issued) - *counter > longest_queue) {
    progress.is_refuted = 1;
    return;
  }
  progress.channels[index] = {addresses[2], static_cast<std::uint32_t>(current_capability(slow)), 0, 0, 0};
  ++progress.channel_count;
  known_channels[index].semaphore = semaphore;
}

std::uint8_t number_of_channel(Word channel, Word ticket, wire::Progress& progress) {
  for (std::size_t index = 0; index < known_channels.size() && channel != 0; ++index) {
    KnownChannel& known = known_channels[index];
    Word held = known.channel.load(std::memory_order_relaxed);
    if (held == 0 && known.channel.compare_exchange_strong(held, channel)) {
      examine_channel(index, channel, ticket, progress);
    } else if (held != channel) {
      continue;
    }
    const Word semaphore = known.semaphore.load(std::memory_order_acquire);
    if (semaphore == 0) return 0;
    if (read_at(channel + semaphore_in_channel) != semaphore) progress.is_refuted = 1;
    return static_cast<std::uint8_t>(index + 1);
  }
  return 0;
}

}  // namespace

Ticket latest_ticket(Word stream_handle, bool per_thread_default, wire::EventKind kind) {
  constexpr Word per_thread_stream = 2;
  // With another driver every stream is refused, and trying each anew would cost system calls for ever.
  constexpr int most_refusals = 256;
  wire::Process* process = claimed_process.load(std::memory_order_relaxed);
  const bool is_default = stream_handle <= per_thread_stream;
  if (process == nullptr || process->progress.is_refuted.load(std::memory_order_relaxed) != 0 ||
      streams_refused.load(std::memory_order_relaxed) > most_refusals || stream_handle == per_thread_stream ||
      (stream_handle == 0 && per_thread_default))
    return {};
  const Word holder = is_default ? this_thread.context() + default_stream_in_context : stream_handle;
  auto* known = std::ranges::find(known_streams, holder, &KnownStream::holder);
  const bool is_known = known != known_streams.end() && known->marker != 0 && read_at(holder) == known->stream &&
                        read_at(known->stream + marker_in_stream) == known->marker &&
                        read_at<Marker>(known->marker).entries == known->entries;
  // A stream that has only copied may have no marker yet.
  if (!is_known && kind == wire::EventKind::Transfer) return {};
  if (known == known_streams.end()) known = &known_streams[streams_examined++ % known_streams.size()];
  if (!is_known) *known = examine_stream(holder);
  const Marker marker = known->marker != 0 ? read_at<Marker>(known->marker) : Marker{};
  if (marker.count == 0 || marker.count > (kind == wire::EventKind::Graph ? marker.capacity : 1)) return {};
  const auto entry = read_at<MarkerEntry>(known->entries + (marker.count - 1) * sizeof(MarkerEntry));
  return {number_of_channel(entry.channel(), entry.ticket(), process->progress),
          static_cast<std::uint32_t>(entry.ticket())};
}

void check_ticket_was_reached(Ticket ticket) {
  constexpr int most_checks = 16;
  wire::Process* process = claimed_process.load();
  if (ticket.channel == 0 || process == nullptr || checks_made >= most_checks) return;
  ++checks_made;
  const SlowPath slow;
  const auto counter = read_if_mapped<std::uint32_t>(process->progress.channels[ticket.channel - 1U].counter_address);
  if (!counter || static_cast<std::int32_t>(*counter - ticket.value) < 0) process->progress.is_refuted = 1;
}

void stop_following_progress() {
  wire::Process* process = claimed_process.load();
  // The counters that were read at a fault stay true.
  if (process != nullptr && process->poisoned == 0 && process->progress.channel_count > 0)
    process->progress.is_refuted = 1;
}

void read_counters_at_fault(const SlowPath& /*slow*/, wire::Progress& progress) {
  for (std::size_t index = 0; index < known_channels.size(); ++index) {
    wire::Channel& channel = progress.channels[index];
    const auto counter =
        channel.counter_address != 0 ? read_if_mapped<std::uint32_t>(channel.counter_address) : std::nullopt;
    const auto issued =
        counter ? read_if_mapped<std::uint32_t>(known_channels[index].channel + issued_in_channel) : std::nullopt;
    if (!counter || !issued) continue;
    if (static_cast<std::int32_t>(*issued - *counter) < 0) progress.is_refuted = 1;
    channel.counter = *counter;
    channel.was_read = 1;
  }
}

}  // namespace cuwhy::recorder

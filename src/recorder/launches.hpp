// The hot path: which launches may still be running. No lock, no clock and no system call.
#pragma once

#include "recorder/arch.hpp"
#include "wire/recording.hpp"

namespace cuwhy::recorder {

// Advanced as each synchronisation begins, which orders it against every thread's launches.
inline constinit std::atomic<std::uint64_t> current_epoch{};

// Gives the default streams, which share their handles, an identity of their own.
Word identify_stream(Word handle, bool per_thread_default);

void note_work();
// A stream as a call names it.
struct StreamArgument {
  Word handle;
  bool per_thread_default;
};

struct QueuedLaunch {
  wire::EventKind kind;
  Word handle;  // the kernel's or the graph's
  StreamArgument stream;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  bool may_overlap = false;
};

void note_launch(const QueuedLaunch& launch);
void note_queued_transfer(StreamArgument stream);
void note_event_awaited(Word event, Word stream);
void note_synchronised(Word stream_or_context, std::uint64_t epoch);
void note_event_recorded(Word event, Word stream, std::uint64_t epoch);
void note_event_finished(Word event);

void note_capture_begun(Word stream);
void note_capture_ended(Word stream);
bool any_capture_open();

}  // namespace cuwhy::recorder

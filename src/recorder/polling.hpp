// A thread that keeps asking whether a stream or an event is ready waits as surely as one that blocks.
#pragma once

#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {

inline void note_not_ready(wire::StringId call, Word handle) {
  // A loop may poll several handles in turn, and the first one stands for all until it is no longer asked about.
  constexpr std::uint32_t most_other_polls = 64;
  constexpr auto relaxed = std::memory_order_relaxed;
  wire::CallInFlight& shown = *this_thread.call_in_flight;
  const bool is_polling = shown.poll_serial.load(relaxed) != 0;
  if (is_polling && handle != this_thread.polled && ++this_thread.other_polls < most_other_polls) return;
  if (!is_polling || handle != this_thread.polled) {
    this_thread.polled = handle;
    shown.poll_name.store(call, relaxed);
    shown.poll_serial.store(this_thread.calls, relaxed);
  }
  this_thread.other_polls = 0;
  shown.polls.store(shown.polls.load(relaxed) + 1, relaxed);
}

inline void end_polling() { this_thread.call_in_flight->poll_serial.store(0, std::memory_order_relaxed); }

inline void note_ready(Word handle) {
  if (handle == this_thread.polled) end_polling();
}

}  // namespace cuwhy::recorder

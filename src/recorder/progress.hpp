// Which launch the GPU has got to, from the driver's own bookkeeping. None of it is documented, so every pointer is
// tried safely before it is followed, and what is found must keep agreeing with what the driver's calls say.
#pragma once

#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {

struct Ticket {
  std::uint8_t channel = 0;  // 0: unknown
  std::uint32_t value = 0;
};

// Gives the ticket of the work that was just put into this stream. A graph's is that of its last part.
Ticket latest_ticket(Word stream_handle, bool per_thread_default, wire::EventKind kind);

// Call when the stream of this thread's latest ticket is known to have finished.
void check_ticket_was_reached(Ticket ticket);

// The driver may reuse a destroyed context's structures for another.
void stop_following_progress();

void read_counters_at_fault(const SlowPath& slow, wire::Progress& progress);

}  // namespace cuwhy::recorder

// Works out which of a process's launches the GPU may have been running, from the counters of the driver's channels.
#pragma once

#include <map>
#include <set>
#include <span>

#include "wire/events.hpp"

namespace cuwhy {

struct ChannelCounter {
  std::uint32_t value = 0;
  // On this GPU the counter is known to wait for a kernel's end before it counts the stream's next piece of work.
  bool stops_at_running_work = false;

  bool operator==(const ChannelCounter&) const = default;
};
// The key is Event::channel.
using ChannelCounters = std::map<std::uint8_t, ChannelCounter>;

struct JudgedEvent : wire::Event {
  bool is_finished = false;
  bool may_be_running = false;
  bool holds_up_stream = false;
};

// The events come oldest first, with those that a synchronisation has finished marked. Where the counters leave any
// doubt, more events stay marked as running. Gives the streams in which nothing before the marked events can be.
std::set<std::uint64_t> mark_running_work(std::span<JudgedEvent> events, const ChannelCounters& counters);

}  // namespace cuwhy

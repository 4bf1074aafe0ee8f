#include "supervisor/linux/running_work.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace cuwhy {
namespace {

using wire::EventKind;
using StreamEvents = std::vector<JudgedEvent*>;

// Tickets wrap around.
bool is_before(std::uint32_t ticket, std::uint32_t other) { return static_cast<std::int32_t>(ticket - other) < 0; }

class WorkMarker {
 public:
  WorkMarker(std::span<JudgedEvent> events, const ChannelCounters& counters) : events_(events), counters_(counters) {
    for (JudgedEvent& event : events) streams_[event.stream].push_back(&event);
  }

  std::set<std::uint64_t> mark() {
    for (const auto& [stream, events] : streams_) {
      if (!is_in_order(events)) disordered_.insert(stream);
    }
    for (const auto& [stream, events] : streams_) finish_awaited_work(events);
    std::set<std::uint64_t> anchored;
    for (const auto& [stream, events] : streams_) {
      if (mark_stream(events)) anchored.insert(stream);
    }
    return anchored;
  }

 private:
  [[nodiscard]] std::optional<bool> has_started(const JudgedEvent& event) const {
    const auto counter = counters_.find(event.channel);
    if (counter == counters_.end() || disordered_.contains(event.stream)) return std::nullopt;
    return !is_before(counter->second.value, event.ticket);
  }

  // Two threads that use one stream at once can read each other's tickets.
  [[nodiscard]] bool is_in_order(const StreamEvents& events) const {
    std::map<std::uint8_t, std::uint32_t> latest;
    bool has_met_waiting_work = false;
    for (const JudgedEvent* event : events) {
      const std::optional<bool> started = has_started(*event);
      if (!started || event->is_finished) continue;
      const auto [entry, is_first] = latest.try_emplace(event->channel, event->ticket);
      if (!is_first && !is_before(std::exchange(entry->second, event->ticket), event->ticket)) return false;
      if (*started && has_met_waiting_work) return false;
      has_met_waiting_work = !*started;
    }
    return true;
  }

  // Work that has started is past every wait before it, so what it waited for has finished.
  void finish_awaited_work(const StreamEvents& events) {
    std::map<std::uint64_t, std::uint64_t> awaited;
    bool is_past = false;
    for (auto event = events.rbegin(); event != events.rend(); ++event) {
      if ((*event)->kind != EventKind::Wait) {
        is_past = is_past || (*event)->is_finished || has_started(**event) == true;
      } else if (is_past) {
        awaited[(*event)->context] = std::max(awaited[(*event)->context], (*event)->epoch);
      }
    }
    for (const auto& [stream, epoch] : awaited) {
      if (!streams_.contains(stream)) continue;
      for (JudgedEvent* event : streams_.at(stream)) event->is_finished = event->is_finished || event->epoch < epoch;
    }
  }

  // A launch can take several tickets, of which only the last is known. It has not begun if another's comes between.
  [[nodiscard]] bool may_have_begun(const JudgedEvent& waiting) const {
    const std::uint32_t counter = counters_.at(waiting.channel).value;
    return waiting.kind == EventKind::Graph || std::ranges::none_of(events_, [&](const JudgedEvent& other) {
             return other.channel == waiting.channel && !is_before(other.ticket, counter) &&
                    is_before(other.ticket, waiting.ticket);
           });
  }

  // The legacy default stream and other streams wait for each other without any call that says so.
  [[nodiscard]] bool has_implicit_waits() const {
    return std::ranges::any_of(events_, [](const JudgedEvent& event) {
      return event.kind != EventKind::Wait && !event.is_finished &&
             event.stream == wire::legacy_stream_of(event.context);
    });
  }

  bool mark_stream(const StreamEvents& events) const {  // NOLINT(modernize-use-nodiscard)
    StreamEvents open;
    std::ranges::copy_if(events, std::back_inserter(open), [](const JudgedEvent* event) {
      return event->kind != EventKind::Wait && !event->is_finished;
    });
    const auto waiting =
        std::ranges::find_if(open, [this](const JudgedEvent* event) { return has_started(*event) == false; });
    // The latest work that has started shows that all before it has finished, unless it was allowed to overlap.
    auto first = open.begin();
    bool is_anchored = false;
    for (auto event = open.begin(); event != waiting; ++event) {
      if (has_started(**event) != true || !counters_.at((*event)->channel).stops_at_running_work ||
          (*event)->may_overlap != 0)
        continue;
      first = event;
      is_anchored = true;
    }
    const auto end = waiting != open.end() && may_have_begun(**waiting) ? waiting + 1 : waiting;
    for (auto event = first; event != end; ++event) (*event)->may_be_running = true;
    if (is_anchored && waiting != open.end() && end == first + 1) {
      const auto place = std::ranges::find(events, *first);
      (*first)->holds_up_stream = *(place + 1) == *waiting && (*waiting)->channel == (*first)->channel &&
                                  (*waiting)->ticket == (*first)->ticket + 1 && !has_implicit_waits();
    }
    return is_anchored || std::ranges::any_of(events, [](const JudgedEvent* event) {
             return event->kind != EventKind::Wait && event->is_finished;
           });
  }

  std::span<JudgedEvent> events_;
  const ChannelCounters& counters_;
  std::map<std::uint64_t, StreamEvents> streams_;
  std::set<std::uint64_t> disordered_;
};

}  // namespace

std::set<std::uint64_t> mark_running_work(std::span<JudgedEvent> events, const ChannelCounters& counters) {
  return WorkMarker(events, counters).mark();
}

}  // namespace cuwhy

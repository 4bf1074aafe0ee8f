#include "supervisor/linux/work_reader.hpp"

#include <cstring>

#include "base/phrase.hpp"
#include "base/text.hpp"
#include "host/inspection.hpp"
#include "symbols/demangle.hpp"

namespace cuwhy {
namespace {

using wire::EventKind;

template <typename Read>
ChannelCounters read_counters(const wire::Process& record, Read read) {
  // Only on this generation has the counter been seen to stop at a running kernel.
  constexpr std::uint32_t measured_capability = 90;
  ChannelCounters counters;
  for (std::size_t index = 0; index < wire::max_channels && record.progress.is_refuted == 0; ++index) {
    const wire::Channel& channel = record.progress.channels[index];
    if (const std::optional<std::uint32_t> value = channel.counter_address != 0 ? read(channel) : std::nullopt)
      counters[static_cast<std::uint8_t>(index + 1)] = {*value, channel.capability == measured_capability};
  }
  return counters;
}

bool was_synchronised(const wire::Process& record, std::uint64_t stream_or_context, std::uint64_t epoch) {
  return std::ranges::any_of(record.synchronised, [=](const wire::Synchronised& cell) {
    return cell.stream_or_context == stream_or_context && cell.epoch > epoch;
  });
}

struct History {
  std::vector<JudgedEvent> events;
  bool has_hole = false;                         // An event was being written.
  std::optional<std::uint64_t> forgotten_until;  // the epoch of the oldest event, if the ring has come round
};

History read_history(const wire::Process& record) {
  History history;
  const std::uint64_t end = record.events_end;
  const std::uint64_t kept = std::min<std::uint64_t>(end, wire::event_ring_size);
  const auto is_forgotten = [&](const wire::Event& event) {
    return event.number != 0 && static_cast<std::uint32_t>(end) - event.number >= kept;
  };
  const auto is_superseded = [&record](const wire::Event& launch) {
    return std::ranges::any_of(record.events, [&launch](const wire::Event& later) {
      return later.stream == launch.stream && wire::is_launch(later.kind);
    });
  };
  for (const wire::LatestOfStream& latest : record.latest) {
    if (end <= kept) break;
    if (is_forgotten(latest.launch) && !is_superseded(latest.launch)) history.events.push_back({latest.launch});
    if (is_forgotten(latest.wait)) history.events.push_back({latest.wait});
  }
  std::ranges::sort(history.events, std::greater{},
                    [end](const JudgedEvent& event) { return static_cast<std::uint32_t>(end) - event.number; });
  for (std::uint64_t place = end - kept; place != end; ++place) {
    const wire::Event event = record.events[place % wire::event_ring_size];
    if (event.number != static_cast<std::uint32_t>(place + 1)) {
      history.has_hole = true;
      continue;
    }
    if (end > kept && !history.forgotten_until && event.kind != EventKind::Wait) history.forgotten_until = event.epoch;
    history.events.push_back({event});
  }
  for (JudgedEvent& event : history.events) {
    // A fault spoils only its own context.
    const bool is_elsewhere = record.fault.context != 0 && event.context != 0 && event.context != record.fault.context;
    event.is_finished =
        event.kind != EventKind::Wait && !is_elsewhere &&
        (was_synchronised(record, event.stream, event.epoch) || was_synchronised(record, event.context, event.epoch));
    if (is_elsewhere && event.kind != EventKind::Wait) event.kind = EventKind::Transfer;
  }
  return history;
}

PendingLaunch read_launch(const RecordReader& reader, const JudgedEvent& event) {
  PendingLaunch launch{.is_graph = event.kind == EventKind::Graph,
                       .grid = {event.grid_x, event.grid_y_and_z[0], event.grid_y_and_z[1]},
                       .block = {event.block[0], event.block[1], event.block[2]},
                       .stack = reader.stack_from(event.stack),
                       .is_backward = event.is_backward != 0,
                       .may_be_running = event.may_be_running,
                       .holds_up_stream = event.holds_up_stream};
  const std::string text = reader.text(event.kernel);
  if (!launch.is_graph) launch.kernel = demangle(text);
  for (std::size_t at = 0; launch.is_graph && at + sizeof(wire::StringId) <= text.size();
       at += sizeof(wire::StringId)) {
    wire::StringId name = 0;
    std::memcpy(&name, &text[at], sizeof name);
    launch.nodes.push_back(demangle(reader.text(name)));
  }
  return launch;
}

// Those that may be running come first, so that the limit cuts only the others.
void add_launches(const RecordReader& reader, const std::vector<JudgedEvent>& events, UnfinishedWork& work) {
  constexpr std::size_t most_launches = 48;
  for (const bool running : {true, false}) {
    std::map<std::pair<wire::StringId, wire::StringId>, std::size_t> places;
    std::uint64_t after = 0;
    for (auto event = events.rbegin(); event != events.rend(); ++event) {
      if (!wire::is_launch(event->kind)) continue;
      ++after;
      if (event->is_finished || event->may_be_running != running) continue;
      const std::pair key(event->kernel, event->stack);
      if (places.contains(key)) {
        work.launches[places[key]].count += running ? 1 : 0;
      } else if (work.launches.size() < most_launches) {
        places[key] = work.launches.size();
        work.launches.push_back(read_launch(reader, *event));
        work.launches.back().launches_after = after - 1;
      } else if (running) {
        work.complete = false;
      }
    }
  }
}

// The streams that may be running come first.
std::vector<StreamTail> read_stream_tails(const RecordReader& reader, const std::vector<JudgedEvent>& events) {
  constexpr std::ptrdiff_t around = 4;
  constexpr std::size_t most_streams = 16;
  std::map<std::uint64_t, std::vector<JudgedEvent>> streams;
  for (const JudgedEvent& event : events) {
    if (wire::is_launch(event.kind)) streams[event.stream].push_back(event);
  }
  std::vector<StreamTail> tails;
  for (const auto& [stream, launches] : streams) {
    const auto is_running = [](const JudgedEvent& event) { return event.may_be_running; };
    const auto open = std::ranges::find_if(launches, [](const JudgedEvent& event) { return !event.is_finished; });
    const auto running = std::ranges::find_if(launches, is_running);
    const auto centre = running != launches.end() ? running : open;
    const auto end = centre + std::min(around + 1, launches.end() - centre);
    StreamTail tail{.later = static_cast<std::uint64_t>(launches.end() - end)};
    for (auto event = centre - std::min(around, centre - launches.begin()); event != end; ++event) {
      const bool is_past = event->is_finished || (running != launches.end() && event < running);
      const LaunchState idle = is_past ? LaunchState::Finished : LaunchState::Queued;
      tail.launches.push_back({event->kind == EventKind::Kernel ? demangle(reader.text(event->kernel)) : "",
                               event->may_be_running ? LaunchState::MayBeRunning : idle});
    }
    tails.insert(running != launches.end() ? tails.begin() : tails.end(), std::move(tail));
  }
  tails.resize(std::min(tails.size(), most_streams));
  return tails;
}

ProgressCounter what_counters_show(const wire::Process& record, const std::vector<JudgedEvent>& events,
                                   const ChannelCounters& counters) {
  if (record.progress.is_refuted != 0) return ProgressCounter::Refuted;
  ProgressCounter shown = ProgressCounter::ShowsRunning;
  for (const JudgedEvent& event : events) {
    if (!event.may_be_running || event.kind == EventKind::Transfer) continue;
    if (!counters.contains(event.channel)) return ProgressCounter::Unreadable;
    if (!counters.at(event.channel).stops_at_running_work) shown = ProgressCounter::ShowsStarted;
  }
  return counters.empty() ? ProgressCounter::Unreadable : shown;
}

std::optional<BadAccess> read_access(const RecordReader& reader, const wire::Access& access) {
  constexpr std::array kinds{"", "read", "write", "atomic"};
  if (access.is_set == 0) return std::nullopt;
  BadAccess read{access.address, access.precision, kinds.at(static_cast<std::size_t>(access.kind) % kinds.size()),
                 access.is_host_memory != 0, access.buffers_are_complete != 0};
  for (const wire::Buffer& buffer : access.buffers) {
    if (buffer.address == 0) continue;
    read.buffers.push_back({buffer.address, buffer.bytes, buffer.kind == wire::BufferKind::Tensor, buffer.is_freed != 0,
                            reader.stack_from(buffer.allocated), reader.stack_from(buffer.freed)});
  }
  return read;
}

}  // namespace

ChannelCounters counters_at_fault(const wire::Process& record) {
  return read_counters(record, [](const wire::Channel& channel) {
    return channel.was_read != 0 ? std::optional(channel.counter) : std::nullopt;
  });
}

ChannelCounters counters_now(const wire::Process& record) {
  return read_counters(record, [&record](const wire::Channel& channel) {
    std::uint32_t value = 0;
    const bool was_read =
        read_process_memory(record.pid, channel.counter_address, {reinterpret_cast<char*>(&value), sizeof value});
    return was_read ? std::optional(value) : std::nullopt;
  });
}

UnfinishedWork read_unfinished_work(const RecordReader& reader, const wire::Process& record,
                                    const ChannelCounters& counters) {
  History history = read_history(record);
  const std::set<std::uint64_t> anchored = mark_running_work(history.events, counters);
  UnfinishedWork work{.complete = !history.has_hole, .counter = what_counters_show(record, history.events, counters)};
  for (const JudgedEvent& event : history.events) {
    const bool may_follow_forgotten =
        history.forgotten_until && event.kind != EventKind::Wait && !anchored.contains(event.stream);
    if (may_follow_forgotten && !was_synchronised(record, event.context, *history.forgotten_until))
      work.complete = false;
  }
  add_launches(reader, history.events, work);
  work.streams = read_stream_tails(reader, history.events);
  for (const PendingLaunch& launch : work.launches) {
    if (!launch.may_be_running) continue;
    if (!launch.is_graph) add_once(work.kernels, launch.kernel);
    work.includes_graph = work.includes_graph || launch.is_graph;
    for (const std::string& node : launch.nodes) add_once(work.captured, node);
  }
  return work;
}

void read_fault_details(const RecordReader& reader, const wire::Fault& fault, Process& process) {
  process.bad_access = read_access(reader, fault.access);
  process.host_access = read_access(reader, fault.host_access);
  if (process.host_access) process.host_access->stack = reader.stack_from(fault.crash_stack);
  process.assertion = shortened(trim(reader.text(fault.assertion)), 2000);
  if (fault.kernel != 0) process.fault_site = reader.site_of(fault);
}

}  // namespace cuwhy

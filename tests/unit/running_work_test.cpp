#include "supervisor/linux/running_work.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

namespace cuwhy {
namespace {

// A GPU on which one kernel never ends. Streams share channels, and a channel starts its work in order.
class SimulatedGpu {
 public:
  SimulatedGpu(unsigned seed, unsigned streams, bool has_only_kernels) : random_(seed) {
    const unsigned channels = 1 + below(streams);
    // The tickets wrap around during the job.
    for (unsigned channel = 1; channel <= channels; ++channel)
      counters[static_cast<std::uint8_t>(channel)] = {0U - below(20), true};
    ChannelCounters issued = counters;
    for (std::uint64_t epoch = 1, last = 2 + below(60); epoch <= last; ++epoch) {
      const unsigned stream = 16 + below(streams);
      if (!has_only_kernels && below(6) == 0)
        events.push_back(
            {{.stream = stream, .context = 16 + below(streams), .epoch = epoch, .kind = wire::EventKind::Wait}});
      const auto channel = static_cast<std::uint8_t>(1 + stream % channels);
      const bool has_ticket = has_only_kernels || below(8) != 0;
      tickets_[events.size()] = {channel, ++issued[channel].value};
      events.push_back({{.stream = stream,
                         .context = 1,
                         .epoch = epoch,
                         .ticket = has_ticket ? issued[channel].value : 0,
                         .kind = wire::EventKind::Kernel,
                         .channel = has_ticket ? channel : std::uint8_t{0}}});
    }
    stuck = std::next(tickets_.begin(), below(static_cast<unsigned>(tickets_.size())))->first;
    for (unsigned turns_after = below(300); !started_.contains(stuck) || turns_after-- > 0;) advance();
  }

  std::vector<JudgedEvent> events;
  ChannelCounters counters;
  std::size_t stuck = 0;

 private:
  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  [[nodiscard]] bool has_ended(std::uint64_t stream, std::size_t before) const {
    return std::ranges::all_of(tickets_, [&](const auto& work) {
      return work.first >= before || events[work.first].stream != stream || ended_.contains(work.first);
    });
  }

  [[nodiscard]] bool may_start(std::size_t index) const {
    const auto [channel, ticket] = tickets_.at(index);
    const bool waits = index > 0 && events[index - 1].kind == wire::EventKind::Wait;
    return counters.at(channel).value + 1 == ticket && has_ended(events[index].stream, index) &&
           (!waits || has_ended(events[index - 1].context, index));
  }

  void advance() {
    const auto& [index, ticket] = *std::next(tickets_.begin(), below(static_cast<unsigned>(tickets_.size())));
    if (started_.contains(index)) {
      if (index != stuck) ended_.insert(index);
    } else if (may_start(index)) {
      started_.insert(index);
      counters[ticket.first].value = ticket.second;
    }
  }

  std::mt19937 random_;
  std::map<std::size_t, std::pair<std::uint8_t, std::uint32_t>> tickets_;
  std::set<std::size_t> started_;
  std::set<std::size_t> ended_;
};

RC_GTEST_PROP(RunningWork, AlwaysHoldsTheKernelThatIsStuck, (unsigned seed)) {
  SimulatedGpu gpu(seed, 1 + seed % 8, false);
  mark_running_work(gpu.events, gpu.counters);
  RC_ASSERT(gpu.events[gpu.stuck].may_be_running);
}

RC_GTEST_PROP(RunningWork, IsOneKernelOnOneStream, (unsigned seed)) {
  SimulatedGpu gpu(seed, 1, true);
  mark_running_work(gpu.events, gpu.counters);
  for (std::size_t index = 0; index < gpu.events.size(); ++index)
    RC_ASSERT(gpu.events[index].may_be_running == (index == gpu.stuck));
}

RC_GTEST_PROP(RunningWork, WithoutCountersRulesNothingOut, (unsigned seed)) {
  SimulatedGpu gpu(seed, 1 + seed % 8, true);
  mark_running_work(gpu.events, {});
  RC_ASSERT(std::ranges::all_of(gpu.events, &JudgedEvent::may_be_running));
}

}  // namespace
}  // namespace cuwhy

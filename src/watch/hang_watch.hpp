// Notices that a supervised program is stuck. A thread counts only if it is inside one driver call, keeps polling
// for GPU work, or is deadlocked on the loader's lock, so an idle or busy program is never touched.
#pragma once

#include "supervisor/recording.hpp"
#include "watch/threads.hpp"

namespace cuwhy {

class HangWatch {
 public:
  HangWatch(const Host& host, double hang_after) : host_(host), hang_after_(hang_after) {}

  // Call often. Returns true when a wait has just grown long enough to report.
  bool poll(const Recording* recording, int program);
  // Samples the longest wait just before the program is interrupted. `whatever_it_does` is for a program that is about
  // to be killed, and takes a sample even if no thread waits.
  void look_now(const Recording* recording, int program, bool whatever_it_does);
  // Call after the program has ended. Returns the hang that is worth reporting, if there is one.
  std::optional<Hang> finish(const Recording* recording, bool ended_by_itself);

  [[nodiscard]] std::optional<Hang>& hang() { return hang_; }

 private:
  // The serial number is 0 in a wait for the loader's lock.
  struct Wait : CallInFlight {
    double since = 0;
    double last_seen = 0;  // For polling, this is when the thread was last seen to ask.

    [[nodiscard]] bool is(const CallInFlight& other) const {
      return thread == other.thread && serial == other.serial && work == other.work;
    }
    [[nodiscard]] double seconds() const { return (polls > 0 ? last_seen : monotonic_seconds()) - since; }
    [[nodiscard]] bool has_stopped_polling() const { return polls > 0 && monotonic_seconds() - last_seen > 2.5; }
  };

  void update_waits(const Recording* recording, const std::vector<int>& pids);
  [[nodiscard]] bool is_over(const Wait& wait, const std::vector<CallInFlight>& calls) const;
  [[nodiscard]] const Wait* longest_wait(double at_least) const;
  void sample(const Recording* recording, const Wait& wait);

  const Host& host_;
  double hang_after_;
  double next_poll_ = monotonic_seconds() + 0.5;
  double next_loader_look_ = 0;
  std::vector<Wait> waits_;
  std::optional<Wait> sampled_;
  std::optional<Hang> hang_;
  bool is_ending_ = false;
  bool reported_ = false;
  bool any_reported_ = false;
};

}  // namespace cuwhy

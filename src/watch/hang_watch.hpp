// Notices that a supervised program is stuck. A thread counts only if it is inside one driver call, or deadlocked
// on the loader's lock, so an idle or busy program is never touched.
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
  struct Wait {
    int pid = 0;
    int thread = 0;
    std::uint64_t serial = 0;  // the driver call's serial number; 0 in a wait for the loader's lock
    std::string call;
    double since = 0;

    [[nodiscard]] bool is(const Wait& other) const { return thread == other.thread && serial == other.serial; }
  };

  void update_waits(const Recording* recording, const std::vector<int>& pids);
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

#include "watch/hang_watch.hpp"

#include "base/text.hpp"
#include "host/inspection.hpp"
#include "knowledge/calls.hpp"

namespace cuwhy {
namespace {

constexpr double poll_interval = 0.5;
constexpr double loader_look_interval = 2;
// A wait is sampled after this many seconds, without a report, because Ctrl-C kills the program before cuwhy can look.
constexpr double early_look_after = 2;

}  // namespace

bool HangWatch::poll(const Recording* recording, int program) {
  const double now = monotonic_seconds();
  if (now < next_poll_) return false;
  next_poll_ = now + poll_interval;
  std::vector<int> pids;
  if (now >= next_loader_look_) {
    next_loader_look_ = now + std::min(loader_look_interval, hang_after_ / 2);
    pids = recording != nullptr ? recording->process_ids() : std::vector<int>();
    add_once(pids, program);
  }
  update_waits(recording, pids);

  const Wait* wait = longest_wait(std::min(early_look_after, hang_after_));
  if (wait == nullptr) return false;
  const bool is_new = !sampled_ || !sampled_->is(*wait);
  if (wait->seconds() < hang_after_) {
    if (is_new && !any_reported_ && (wait->serial == 0 || !is_waiting_call(wait->name))) sample(recording, *wait);
    return false;
  }
  if (!is_new && reported_) return false;
  sample(recording, *wait);
  reported_ = any_reported_ = true;
  return true;
}

void HangWatch::look_now(const Recording* recording, int program, bool whatever_it_does) {
  const std::vector<int> tree = process_tree(program);
  // After Ctrl-C the program may be gone already, so the calls of dead threads must still count as waits.
  is_ending_ = true;
  update_waits(recording, whatever_it_does ? tree : std::vector<int>());
  is_ending_ = false;
  const Wait* wait = longest_wait(std::min(whatever_it_does ? poll_interval : early_look_after, hang_after_));
  const auto deadlock = std::ranges::find(waits_, 0U, &Wait::serial);
  if (deadlock != waits_.end() && whatever_it_does) wait = &*deadlock;
  if (wait != nullptr) {
    sample(recording, *wait);
  } else if (whatever_it_does) {
    // Among a launcher and its workers, a process that has used CUDA is the most useful one to sample.
    const std::vector<int> users = recording != nullptr ? recording->process_ids() : std::vector<int>();
    const auto user = std::ranges::find_first_of(tree, users);
    const int pid = user != tree.end() ? *user : tree.back();
    hang_ = sample_process(host_, pid, look_at_threads(host_, pid), [](const SeenThread& /*thread*/) { return true; });
    if (recording != nullptr) recording->read_live_process(hang_->process);
    sampled_.reset();
    reported_ = true;
  }
}

std::optional<Hang> HangWatch::finish(const Recording* recording, bool ended_by_itself) {
  // A dead process's record still shows the call that it died in.
  is_ending_ = true;
  update_waits(recording, {});
  const Wait* wait = ended_by_itself ? nullptr : longest_wait(std::min(early_look_after, hang_after_));
  if (wait != nullptr && (!sampled_ || !sampled_->is(*wait))) sample(recording, *wait);
  // Only a recording can show that a program which ended well did so in the middle of its wait.
  if (hang_ && ended_by_itself && (!sampled_ || sampled_->serial == 0 || host_.is_windows())) hang_->ended = true;
  return hang_ && (reported_ || (!hang_->ended && !ended_by_itself)) ? hang_ : std::nullopt;
}

void HangWatch::update_waits(const Recording* recording, const std::vector<int>& pids) {
  const std::vector<CallInFlight> calls =
      recording != nullptr ? recording->calls_in_flight() : std::vector<CallInFlight>();
  std::vector<Wait> current;
  for (const CallInFlight& call : calls) {
    // A dead thread's call counts only when the run is ending: a worker that was killed inside a call is not waiting.
    if (is_ending_ || thread_exists(call.thread)) current.push_back({call});
  }
  if (pids.empty())
    std::ranges::copy_if(waits_, std::back_inserter(current), [](const Wait& wait) { return wait.serial == 0; });
  for (const int pid : pids) {
    for (const SeenThread& thread : look_at_threads(host_, pid)) {
      if (thread.waits_for_loader) current.push_back({{pid, thread.id}});
    }
  }
  const double now = monotonic_seconds();
  for (Wait& wait : current) {
    const auto earlier = std::ranges::find_if(waits_, [&wait](const Wait& other) { return other.is(wait); });
    const bool has_asked = earlier == waits_.end() || earlier->polls != wait.polls;
    wait.since = earlier == waits_.end() || (has_asked && earlier->has_stopped_polling()) ? now : earlier->since;
    wait.last_seen = has_asked ? now : earlier->last_seen;
    if (recording != nullptr && earlier != waits_.end() && has_asked == (wait.polls > 0))
      recording->watch_progress(wait.pid);
  }
  waits_ = std::move(current);
  if (hang_ && sampled_ && is_over(*sampled_, calls)) hang_->ended = true;
}

// A wait that was cut short by the end of its process is not over: its record still shows the call.
bool HangWatch::is_over(const Wait& wait, const std::vector<CallInFlight>& calls) const {
  const auto current = std::ranges::find_if(waits_, [&wait](const Wait& other) { return wait.is(other); });
  if (current != waits_.end()) return current->has_stopped_polling() && thread_exists(wait.thread);
  if (wait.serial == 0 || host_.is_windows()) return thread_exists(wait.thread);
  return std::ranges::none_of(calls, [&wait](const CallInFlight& call) { return wait.is(call); });
}

// A thread that blocks comes before one that polls, which is often only a watchdog.
const HangWatch::Wait* HangWatch::longest_wait(double at_least) const {
  const auto order = [](const Wait& wait) { return std::pair(wait.polls > 0, wait.since); };
  const Wait* longest = nullptr;
  for (const Wait& wait : waits_) {
    if (wait.seconds() < at_least || wait.has_stopped_polling()) continue;
    if (longest == nullptr || order(wait) < order(*longest)) longest = &wait;
  }
  return longest;
}

void HangWatch::sample(const Recording* recording, const Wait& wait) {
  std::vector<SeenThread> threads = look_at_threads(host_, wait.pid);
  const bool same_wait = sampled_ && sampled_->is(wait);
  if (threads.empty() && same_wait) return;
  if (threads.empty()) threads.emplace_back().id = wait.thread;
  for (SeenThread& thread : threads) {
    if (thread.id == wait.thread) thread.call = wait.name;
  }
  Hang hang = sample_process(host_, wait.pid, std::move(threads), [&wait](const SeenThread& thread) {
    // Between two polls a thread can be in a system call that a stop would make fail.
    return (thread.id == wait.thread && (wait.polls == 0 || thread.can_be_stopped)) || thread.holds_loader ||
           thread.waits_for_loader;
  });
  // The process may have died during sampling, so a sample without stacks does not replace an earlier one.
  const bool has_stacks = std::ranges::any_of(hang.threads, [](const ThreadSample& one) { return !one.stack.empty(); });
  if (same_wait && !has_stacks) return;
  if (!process_exists(wait.pid)) hang.no_stacks.clear();
  hang.seconds = wait.seconds();
  if (recording != nullptr) recording->read_live_process(hang.process);
  if (same_wait && hang_ && hang_->jit_cache && hang.jit_cache)
    hang.jit_cache->grew = hang.jit_cache->bytes > hang_->jit_cache->bytes;
  reported_ = reported_ && same_wait;
  sampled_ = wait;
  hang_ = std::move(hang);
}

}  // namespace cuwhy

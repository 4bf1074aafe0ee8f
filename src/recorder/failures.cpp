#include "recorder/failures.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "recorder/attachment.hpp"
#include "recorder/driver.hpp"
#include "recorder/hash.hpp"
#include "recorder/process.hpp"
#include "recorder/progress.hpp"
#include "recorder/python_stack.hpp"
#include "recorder/stack.hpp"
#include "wire/environment.hpp"

namespace cuwhy::recorder {
namespace {

// The table, locked; empty if there is no record or the lock stays taken.
class FailureTable {
 public:
  explicit FailureTable(const SlowPath& slow) {
    wire::Process* process = claim_process(slow);
    for (int turn = 0; process != nullptr && turn < 2000; ++turn) {
      if (process->failures_lock.exchange(1, std::memory_order_acquire) == 0) {
        process_ = process;
        return;
      }
      sched_yield();
    }
  }
  FailureTable(const FailureTable&) = delete;
  FailureTable& operator=(const FailureTable&) = delete;
  ~FailureTable() {
    if (process_ != nullptr) process_->failures_lock.store(0, std::memory_order_release);
  }

  [[nodiscard]] wire::Process* process() const { return process_; }

  [[nodiscard]] std::span<wire::Failure> rows() const {
    if (process_ == nullptr) return {};
    return {process_->failures.data(), std::min(process_->failure_count.load(), wire::max_failures)};
  }

  template <typename Matches>
  [[nodiscard]] wire::Failure* latest(Matches matches) const {
    wire::Failure* found = nullptr;
    for (wire::Failure& row : rows()) {
      if (matches(row) && (found == nullptr || row.last_time > found->last_time)) found = &row;
    }
    return found;
  }

  // A full table keeps its first half and reuses the stalest later row, so the first and the last failure survive.
  [[nodiscard]] wire::Failure& add() const {
    if (process_->failure_count < wire::max_failures) return process_->failures[process_->failure_count++];
    ++process_->failures_dropped;
    wire::Failure& stalest =
        *std::ranges::min_element(rows().last(wire::max_failures / 2), {}, &wire::Failure::last_time);
    stalest = {};
    return stalest;
  }

 private:
  wire::Process* process_ = nullptr;
};

// Unwinding takes tens of microseconds and some programs fail calls in their inner loop. After many failures
// at one stack depth, the next is taken for the same place unless it has been a while since the last look.
struct RecentSite {
  std::uint64_t key;
  std::uint64_t site;
  std::uint64_t unwinds;
  wire::Nanoseconds unwound_at;

  [[nodiscard]] bool is_hot(std::uint64_t other_key, wire::Nanoseconds time) const {
    return key == other_key && unwinds >= 128 && time - unwound_at < 10'000'000;
  }
};
[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<RecentSite, 8> recent_sites{};

bool poisons_context(int status) {
  return status == 214 || status == 220 || status == 700 || status == 702 || status == 710 ||
         (status >= 714 && status <= 719);
}

// Only under the table's lock, which also guards the buffer.
wire::StringId intern_environment() {
  static constinit std::array<char, 32768> entries{};
  std::size_t used = 0;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!wire::bears_on_cuda(text) || used + text.size() >= entries.size()) continue;
    std::memcpy(&entries[used], *entry, text.size() + 1);
    used += text.size() + 1;
  }
  return intern({entries.data(), used});
}

std::uint64_t total_work(const wire::Process& process) {
  std::uint64_t work = 0;
  const std::uint32_t threads = std::min(process.thread_count.load(), wire::max_threads);
  for (std::uint32_t index = 0; index < threads; ++index) work += process.threads[index].work;
  return work;
}

void count_occurrence(wire::Process& process, wire::Failure& row, wire::Nanoseconds time) {
  ++row.count;
  row.last_time = time;
  row.work_before = total_work(process);
  if (const wire::Thread* thread = this_thread.record != nullptr ? this_thread.record : claim_thread()) {
    row.thread = static_cast<std::uint32_t>(thread - process.threads.data());
    row.thread_work_before = thread->work;
  }
  row.succeeded_later = 0;
  row.was_reported = 0;
  row.loads_after = 0;
}

struct Surroundings {
  wire::Device device{};
  wire::LaunchShape launch{};
};

// Asks the driver only after failures that leave it usable and that depend on the device.
Surroundings ask_about(const SlowPath& slow, const Incident& incident) {
  Surroundings found;
  if (incident.launch != nullptr) found.launch = *incident.launch;
  const int status = incident.status;
  const bool depends_on_device = incident.launch != nullptr || status == 2 || status == 702 || status == 500 ||
                                 (status >= 200 && status <= 223 && status != 201);
  if (incident.origin != wire::Origin::DriverCall || !depends_on_device || this_thread.context() == 0) return found;
  describe_current_device(slow, status, found.device);
  if (incident.launch != nullptr && found.device.name != 0 && (status == 1 || status == 9 || status == 701)) {
    read_launch_limits(slow, incident.kernel, found.device.ordinal, found.launch);
  }
  return found;
}

void describe_occurrence(wire::Failure& row, const Incident& incident, const Surroundings& surroundings) {
  row.subject = incident.subject;
  row.owner = incident.owner;
  row.python_stack = incident.origin == wire::Origin::DriverCall ? current_python_stack() : 0;
  row.environment = intern_environment();
  row.device = surroundings.device;
  row.launch = surroundings.launch;
  std::ranges::copy(incident.arguments, row.arguments.begin());
  // Outside a recorded call, the reason and the closing "Returning N" line arrive one by one.
  if (incident.origin != wire::Origin::DriverLog || !incident.log.starts_with("Returning ") ||
      std::strstr(row.log.data(), "Returning ") != nullptr) {
    row.log[0] = '\0';
  }
  append_line(row.log, incident.log);
  rlimit limit{};
  row.address_limit = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : 0;
}

bool count_again(const SlowPath& slow, std::uint64_t site, wire::Nanoseconds time) {
  const FailureTable table(slow);
  wire::Failure* row = table.latest([site](const wire::Failure& other) { return other.site == site; });
  if (row != nullptr) count_occurrence(*table.process(), *row, time);
  return row != nullptr;
}

}  // namespace

void record_failure(const SlowPath& slow, const Incident& incident) {
  wire::Process* process = claim_process(slow);
  if (process == nullptr) return;
  if (incident.origin == wire::Origin::DriverCall && poisons_context(incident.status) &&
      process->poisoned.exchange(1) == 0) {
    process->fault.context = this_thread.context();
    read_counters_at_fault(slow, process->progress);
  }

  const wire::Nanoseconds time = now();
  // Each kernel or library that fails has its own row. Other subjects, such as probed symbols, would flood the table.
  const std::uint64_t kind =
      mix(mix(incident.call, static_cast<std::uint64_t>(incident.status) << 32U),
          incident.launch != nullptr || incident.origin == wire::Origin::Loader ? incident.subject : 0);
  const std::uint64_t key = mix(kind, address_of(__builtin_frame_address(0)));
  RecentSite& recent = recent_sites[key % recent_sites.size()];
  if (recent.is_hot(key, time) && count_again(slow, recent.site, time)) return;

  const ReturnAddresses stack = unwind();
  std::uint64_t site = kind;
  for (const Word address : stack.addresses) site = mix(site, address);
  recent = {.key = key, .site = site, .unwinds = recent.key == key ? recent.unwinds + 1 : 1, .unwound_at = time};
  const Surroundings surroundings = ask_about(slow, incident);

  const FailureTable table(slow);
  if (table.process() == nullptr) {
    ++process->failures_dropped;
    return;
  }
  wire::Failure* row = table.latest([site](const wire::Failure& other) { return other.site == site; });
  if (row == nullptr) {
    row = &table.add();
    row->site = site;
    row->first_time = time;
    row->origin = incident.origin;
    row->status = incident.status;
    row->call = incident.call;
    locate_frames(stack, row->stack);
  }
  describe_occurrence(*row, incident, surroundings);
  count_occurrence(*process, *row, time);
}

bool note_success(const SlowPath& slow, wire::StringId call, wire::StringId subject) {
  const FailureTable table(slow);
  bool others_left = false;
  for (wire::Failure& row : table.rows()) {
    if (row.call != call || row.succeeded_later != 0) continue;
    if (row.subject == subject) row.succeeded_later = 1;
    others_left = others_left || row.subject != subject;
  }
  return others_left;
}

bool note_transfer_repeated(const SlowPath& slow, wire::StringId call, Word destination) {
  const FailureTable table(slow);
  bool others_left = false;
  for (wire::Failure& row : table.rows()) {
    if (row.call != call || row.succeeded_later != 0) continue;
    if (row.arguments[0] == destination) row.succeeded_later = 1;
    others_left = others_left || row.succeeded_later == 0;
  }
  return others_left;
}

void note_library_loaded(const SlowPath& slow, wire::StringId name) {
  const FailureTable table(slow);
  for (wire::Failure& row : table.rows()) {
    if (row.origin != wire::Origin::Loader) continue;
    if (row.subject == name) row.succeeded_later = 1;
    ++row.loads_after;
  }
}

bool note_status_reported(const SlowPath& slow, int status) {
  const FailureTable table(slow);
  wire::Failure* row = table.latest([status](const wire::Failure& other) {
    return other.origin == wire::Origin::DriverCall && other.status == status;
  });
  if (row != nullptr) row->was_reported = 1;
  return row != nullptr;
}

void note_init_environment(const SlowPath& slow) {
  const FailureTable table(slow);
  if (table.process() != nullptr) table.process()->init_environment = intern_environment();
}

void note_driver_loaded(const SlowPath& slow) {
  const FailureTable table(slow);
  for (wire::Failure& row : table.rows()) {
    if (row.origin == wire::Origin::Loader && row.status == 0) row.succeeded_later = 1;
  }
}

void note_driver_load_error(const SlowPath& slow, std::string_view text) {
  const FailureTable table(slow);
  wire::Failure* row = table.latest(
      [](const wire::Failure& other) { return other.origin == wire::Origin::Loader && other.status == 0; });
  if (row != nullptr) append_line(row->log, text);
}

void append_line(std::span<char> lines, std::string_view line) {
  std::size_t used = strnlen(lines.data(), lines.size());
  if (line.empty() || used + 2 >= lines.size()) return;
  if (used > 0) lines[used++] = '\n';
  const std::size_t length = std::min(line.size(), lines.size() - used - 1);
  std::memcpy(&lines[used], line.data(), length);
  lines[used + length] = '\0';
}

}  // namespace cuwhy::recorder

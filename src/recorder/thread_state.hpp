// The recorder runs inside other people's programs, at any moment from before libc's start to after exit. So it:
//   - never throws, aborts, prints or allocates, and leaves errno as it found it;
//   - never waits without a bound, and takes the loader's lock only where its caller was about to;
//   - needs no constructor to have run: every global starts as zeros;
//   - drops what does not fit, and counts it.
#pragma once

#include <array>
#include <cerrno>
#include <cstdint>

#include "recorder/arch.hpp"
#include "wire/recording.hpp"

namespace cuwhy::recorder {

enum class ThreadKind : std::uint8_t { Unknown, Autograd, Other };

struct ThreadState {
  wire::Thread* record;
  wire::CallInFlight* call_in_flight;
  std::int32_t id;
  bool is_tracing;
  ThreadKind kind;
  std::uint64_t calls;  // numbers the driver calls, to tie log lines to theirs
  std::uint32_t call_depth;
  std::uint32_t walk_depth;
  Word polled;  // the stream or event that the thread keeps asking about
  std::uint32_t other_polls;
  bool in_recorder;
  bool load_pending;         // dlopen was called and its outcome is not yet known
  bool driver_load_pending;  // and it asked for the driver
  std::uint8_t context_depth;
  std::array<Word, 8> contexts;  // the driver's context stack; [context_depth] is current
  Word context_of_gpu;
  int gpu;
  std::uint64_t last_failed_call;
  int last_failed_status;
  std::uint64_t log_call;
  std::uint64_t last_look_up_call;
  std::uint32_t look_ups;  // in a row
  std::array<char, 512> log;
  std::array<char, 256> load_name;  // the end of what dlopen was last asked for

  [[nodiscard]] Word context() const { return contexts[context_depth]; }
};

// Initial-exec is safe in a preloaded library, and costs no call.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState this_thread{};

// Held on every slow path. What the recorder itself causes is not recorded.
class SlowPath {
 public:
  SlowPath() { this_thread.in_recorder = true; }
  SlowPath(const SlowPath&) = delete;
  SlowPath& operator=(const SlowPath&) = delete;
  ~SlowPath() {
    this_thread.in_recorder = was_inside_;
    errno = saved_errno_;
  }

 private:
  int saved_errno_ = errno;
  bool was_inside_ = this_thread.in_recorder;
};

}  // namespace cuwhy::recorder

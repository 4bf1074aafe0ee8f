// The work that a process had given the GPU when it faulted or got stuck, and what the driver told of the fault.
#pragma once

#include <array>
#include <optional>

#include "facts/stack.hpp"

namespace cuwhy {

// Launches of one kernel or graph from one place, none of which is known to have finished.
struct PendingLaunch {
  std::string kernel;  // empty if unknown
  bool is_graph = false;
  std::vector<std::string> nodes;  // A graph's kernels. An empty name stands for unknown ones.
  std::array<std::uint64_t, 3> grid{};
  std::array<std::uint64_t, 3> block{};
  Stack stack;
  bool is_backward = false;  // PyTorch's autograd launched it, and the stack is that of the last launch from Python.
  bool may_be_running = false;
  bool holds_up_stream = false;  // Later work in its stream waits for it and for nothing else.
  std::uint64_t count = 1;       // of those that may be running
  std::uint64_t launches_after = 0;
};

// What the driver's count of started work could tell.
enum class ProgressCounter { NotTried, Unreadable, Refuted, ShowsStarted, ShowsRunning };

enum class LaunchState { Finished, MayBeRunning, Queued };

struct StreamLaunch {
  std::string kernel;  // empty for a graph, and if unknown
  LaunchState state = LaunchState::Finished;
};

// A stream's last launches, or those around the first that may be running.
struct StreamTail {
  std::vector<StreamLaunch> launches;  // oldest first
  std::uint64_t later = 0;
};

struct UnfinishedWork {
  std::vector<std::string> kernels;  // Those that may be running, latest first. An empty name is an unknown kernel.
  bool includes_graph = false;
  std::vector<std::string> captured;    // kernels that such a graph may hold
  bool complete = false;                // nothing older was forgotten
  std::vector<PendingLaunch> launches;  // latest first
  ProgressCounter counter = ProgressCounter::NotTried;
  bool is_moving = false;  // The counter changed during the later half of the wait.
  std::vector<StreamTail> streams;
};

struct Buffer {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool is_tensor = false;
  bool is_freed = false;
  Stack allocated;
  Stack freed;
};

struct BadAccess {
  std::uint64_t address = 0;
  std::uint64_t precision = 1;  // The access lay within this many bytes from the address.
  std::string kind;             // "read", "write" or "atomic"; empty if unknown
  bool is_host_memory = false;
  bool buffers_are_complete = false;
  std::vector<Buffer> buffers;  // Those at the address, live or freed, and the live neighbours.
  Stack stack;                  // Only an access by the host has one.
};

// The instruction at which a kernel faulted.
struct FaultSite {
  std::string kernel;
  std::uint64_t offset = 0;
  bool is_confirmed = false;  // The kernel's own code shows that the instruction lies inside it.
  std::string file;           // empty without line information
  int line = 0;
  int status = 0;      // Only a core dump gives this and the next.
  std::string thread;  // "thread (3, 0, 0) of block (9, 0, 0)"
};

}  // namespace cuwhy

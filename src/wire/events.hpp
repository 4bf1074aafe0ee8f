// What the recorder notes of the work that a process gives the GPU, and of a fault in that work.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace cuwhy::wire {

// Offset into Strings::bytes; 0 is the empty string.
using StringId = std::uint32_t;

inline constexpr std::uint32_t event_ring_size = 4096;
inline constexpr std::uint32_t max_streams = 128;
inline constexpr std::uint32_t max_channels = 64;

// Stacks form one tree. A node is stored as a string, so equal nodes are one, and the innermost node names the stack.
struct StackNode {
  StringId caller;
  StringId file;               // the module, or the Python file
  StringId name;               // the module's build id, or the Python function
  StringId line_table;         // Only a Python frame has this and the next two.
  std::uint32_t python_minor;  // 12 for Python 3.12
  std::uint32_t first_line;
  std::uint64_t offset;  // the return address in the module's own numbering, or the Python instruction
};

// The legacy default stream has the same handle in every context, so it is named after its context.
constexpr std::uint64_t legacy_stream_of(std::uint64_t context) { return context + 1; }

enum class EventKind : std::uint8_t { Kernel, Graph, Transfer, Wait };

constexpr bool is_launch(EventKind kind) { return kind == EventKind::Kernel || kind == EventKind::Graph; }

// One piece of work in a stream. It has finished once its context or stream is synchronised at a later epoch.
struct Event {
  std::uint64_t stream;
  std::uint64_t context;  // For a wait, this is the stream that is waited for.
  std::uint64_t epoch;    // For a wait, this is when the awaited event was recorded.
  StringId kernel;        // For a graph, this is the ids of its kernels' names.
  StringId stack;
  std::uint32_t ticket;  // The channel's counter reaches this when the work starts.
  std::uint32_t grid_x;
  std::array<std::uint16_t, 2> grid_y_and_z;
  std::array<std::uint16_t, 3> block;
  EventKind kind;
  std::uint8_t channel;      // 1 + an index into Progress::channels; 0 if there is no ticket
  std::uint8_t may_overlap;  // It was allowed to start before the previous kernel ends.
  std::uint8_t is_backward;  // PyTorch's autograd launched it, and the stack is borrowed from another thread.
  std::uint16_t padding;
  std::uint32_t number;  // The low bits of 1 + its place among all events, stored last.
};

// A stream's last launch is moved here when it loses its place in the ring.
struct LatestOfStream {
  Event launch;
  Event wait;  // by another stream, for that launch
};

// The driver sends a stream's work through a channel, which counts what the GPU has started.
struct Channel {
  std::uint64_t counter_address;
  std::uint32_t capability;
  std::uint32_t was_read;  // at the first sticky error
  std::uint32_t counter;
  std::uint32_t padding;
};

struct Progress {
  std::atomic<std::uint32_t> is_refuted;  // A check of the counters failed, so none may be believed.
  std::atomic<std::uint32_t> channel_count;
  std::array<Channel, max_channels> channels;
};

enum class BufferKind : std::uint8_t { Device, Managed, Tensor };

struct Buffer {
  std::uint64_t address;  // 0: none
  std::uint64_t bytes;
  StringId allocated;
  StringId freed;
  BufferKind kind;
  std::uint8_t is_freed;
};

enum class AccessKind : std::uint32_t { Unknown, Read, Write, Atomic };

struct Access {
  std::uint32_t is_set;
  AccessKind kind;
  std::uint64_t address;
  std::uint64_t precision;  // 1, or the size of the page that `address` begins
  std::uint32_t is_host_memory;
  std::uint32_t buffers_are_complete;
  // The live and the freed allocation and tensor at the address, and the live neighbours on each side.
  std::array<Buffer, 6> buffers;
};

struct Fault {
  std::uint64_t context;  // the one that reported a sticky error; 0 if unknown
  Access access;
  Access host_access;  // the one that crashed the process
  StringId crash_stack;
  StringId assertion;
  StringId kernel;  // The program counter lies `offset` bytes after the start of this one.
  std::uint32_t capability;
  std::uint64_t offset;
};

// The fatbin or cubin of the first kernel in the run that faulted at a known instruction.
struct CodeImage {
  std::atomic<StringId> kernel;
  std::uint32_t size;
  std::array<char, 8U << 20U> bytes;
};

}  // namespace cuwhy::wire

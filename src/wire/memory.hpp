// Who holds one process's memory on one GPU. Its size is fixed, however many allocations there are.
#pragma once

#include "wire/events.hpp"

namespace cuwhy::wire {

inline constexpr std::uint32_t max_ledgers = 32;
inline constexpr std::uint32_t max_holders = 4096;
inline constexpr std::uint32_t max_periods = 96;

// PyTorch cuts its tensors out of its cache, so the memory in use is that of blocks and tensors.
enum class HolderKind : std::uint8_t { Block, Tensor, Cache };

// These are the moments at which a ledger remembers what everyone held.
enum Mark : std::uint8_t { AtPeak, AtShortage };

struct Holding {
  std::uint64_t bytes;
  std::uint64_t count;
};

// The latest run of steps in each of which a holder rose higher than before. Launches serve as the clock.
struct Growth {
  std::uint64_t steps;
  std::uint64_t from_bytes;
  std::uint64_t to_bytes;
  std::uint64_t last_step;
  std::uint64_t last_launch;
  std::uint64_t longest_gap;
  std::uint32_t has_ended;    // Half of the memory has been given back.
  std::uint32_t is_repeated;  // An earlier run of several steps ended.
};

// All live memory that was allocated from one stack.
struct Holder {
  StringId stack;
  StringId library;  // the one that called the runtime or the driver
  HolderKind kind;
  std::uint8_t is_backward;
  std::uint8_t is_in_model;        // It runs once for each layer of a model, so one step can bring it many rises.
  std::uint32_t lowest_kibibytes;  // in the current period
  Holding now;
  // A holder copies `now` when it first changes after a mark. While its serial is behind, `now` is the mark's value.
  std::array<std::uint64_t, 2> serials;
  std::array<Holding, 2> marked;
  Growth growth;
};

struct MarkedTotals {
  std::uint64_t serial;  // 0: it has not happened
  std::uint64_t launches;
  std::array<std::uint64_t, 3> bytes;  // by HolderKind
};

// The latest allocation that failed.
struct Refusal {
  std::uint64_t time;
  std::uint64_t requested;
  std::uint64_t free_bytes;
  std::uint64_t total_bytes;  // 0: neither was read
  StringId stack;
  StringId library;
  std::uint32_t by_driver;
  std::uint32_t by_pytorch;
};

// Periods have equal numbers of events. When they run out, neighbours merge.
struct Period {
  std::uint64_t begin;
  std::uint64_t highest;
};

struct Ledger {
  std::atomic<std::int32_t> pid;  // 0: free
  std::int32_t process;           // an index into Recording::processes
  std::int32_t ordinal;
  std::uint32_t has_gaps;
  std::array<std::uint8_t, 16> uuid;
  std::uint64_t total_bytes;
  std::array<std::uint64_t, 3> bytes;
  std::uint64_t highest_in_period;
  std::array<MarkedTotals, 2> marks;
  Refusal refusal;
  std::uint32_t holder_count;
  std::uint32_t period_count;
  std::array<Period, max_periods> periods;
  // A holder's entry is cleared when it is taken, and a period's is filled when it ends. Each of the first three
  // holders has no stack, and takes what finds no room of its kind.
  std::array<Holder, max_holders> holders;
  std::array<std::array<std::uint32_t, max_periods>, max_holders> lowest_kibibytes;
};

}  // namespace cuwhy::wire

// Who held a GPU's memory, as the recorder counted it or as a framework's message tells.
#pragma once

#include <optional>

#include "facts/stack.hpp"

namespace cuwhy {

// The numbers in a framework's "out of memory" message.
struct MemoryFigures {
  std::string allocator;  // "PyTorch", "JAX", "TensorFlow" or "CuPy"; empty if the message does not tell
  std::optional<std::uint64_t> requested;
  std::optional<std::uint64_t> total;
  std::optional<std::uint64_t> free;
  std::optional<std::uint64_t> process;  // all that the process had on the GPU
  std::optional<std::uint64_t> allowed;
  std::optional<std::uint64_t> allocated;
  std::optional<std::uint64_t> idle;  // reserved by the allocator, and not handed out
  bool advises_split_size = false;    // Releases of PyTorch that do so may lack expandable segments.
};

struct Holding {
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
};

// The latest run of steps in each of which a holder rose higher than before. Launches serve as the clock.
struct Growth {
  std::uint64_t steps = 0;
  std::uint64_t from_bytes = 0;
  std::uint64_t to_bytes = 0;
  std::uint64_t last_launch = 0;
  std::uint64_t longest_gap = 0;
  bool is_repeated = false;  // An earlier run ended when the memory was given back.
};

// All live memory that was allocated from one stack.
struct Holder {
  Stack stack;
  std::string library;  // the one that asked the driver; a tensor has none
  bool is_tensor = false;
  bool is_backward = false;
  bool is_in_model = false;
  Holding at_peak;
  Holding at_shortage;
  Growth growth;
  std::vector<std::uint64_t> lowest;  // for each period
};

struct MemoryTotals {
  std::uint64_t blocks = 0;   // from the driver, apart from PyTorch's cache
  std::uint64_t tensors = 0;  // cut out of that cache
  std::uint64_t cache = 0;
  std::uint64_t launches = 0;  // made by then

  [[nodiscard]] std::uint64_t in_use() const { return blocks + tensors; }
  [[nodiscard]] std::uint64_t idle() const { return cache > tensors ? cache - tensors : 0; }
};

// The latest allocation that failed.
struct Shortage {
  double seconds = 0;
  std::uint64_t requested = 0;  // 0: the call was no allocation
  std::optional<std::uint64_t> free_bytes;
  Stack stack;
  std::string library;
  bool by_driver = false;
  bool by_pytorch = false;
  MemoryTotals totals;
};

struct MemoryPeriod {
  double seconds = 0;  // when it began
  std::uint64_t highest = 0;
};

// One process's use of one GPU. Holders and periods are kept only after a shortage, or when they were asked for.
struct MemoryUse {
  int ordinal = 0;
  std::string uuid;
  std::uint64_t total_bytes = 0;  // 0 if unknown
  bool has_gaps = false;
  std::uint64_t launches = 0;
  MemoryTotals peak;
  std::optional<Shortage> shortage;
  std::vector<Holder> holders;  // the largest ones
  std::vector<MemoryPeriod> periods;
};

}  // namespace cuwhy

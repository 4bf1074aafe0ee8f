// What the driver's memory calls and PyTorch's allocator mean for the live buffers and their holders.
#pragma once

#include <span>

#include "recorder/entry_points.hpp"

namespace cuwhy::recorder {

// Takes the arguments of a call that succeeded.
void note_memory_call(const SlowPath& slow, wire::Process& process, Role role, std::span<const Word> arguments);
void note_out_of_memory(const SlowPath& slow, const EntryPoint& entry, std::span<const Word> arguments);

// Each gives what to call in place of `real`, through which PyTorch reports a tensor or a failure to its profiler.
Word watch_tensors(Word real);
Word watch_tensor_failures(Word real);

}  // namespace cuwhy::recorder

// The GPU memory that is live or was lately freed, with the stacks that allocated and freed it.
#pragma once

#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {

void note_allocated(Word address, std::uint64_t bytes, wire::BufferKind kind);
// Gives the size of what was freed, or 0 if it was not known.
std::uint64_t note_freed(Word address, bool is_tensor = false);
void note_unmapped(Word address, std::uint64_t bytes);

// Fills in the buffers at and around the access's address. It is safe in a signal handler.
void find_buffers(wire::Access& access);

// Gives what to call in place of `real`, through which PyTorch's caching allocator reports each tensor.
Word watch_tensors(Word real);

}  // namespace cuwhy::recorder

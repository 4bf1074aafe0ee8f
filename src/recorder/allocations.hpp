// The GPU memory that is live or was lately freed, with the stacks that allocated and freed it.
#pragma once

#include "recorder/buffer_table.hpp"
#include "recorder/ledger.hpp"
#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {

inline constexpr int no_gpu = -1;

// Counts the buffer against the holder on that GPU, unless it is `no_gpu`.
void note_allocated(LiveBuffer buffer, const HolderKey& holder, int gpu);
// `stack` is where it was freed. With 0, the buffer is not remembered.
void note_freed(Word address, Space space, wire::StringId stack);
void note_unmapped(Word address, std::uint64_t bytes, wire::StringId stack);
// A handle's memory lasts until it is neither mapped nor referred to.
void note_handle_retained(Word handle);
void note_handle_released(Word handle);
// Forgets the blocks of one context, or with 0 those of all contexts on the GPU.
void note_context_destroyed(Word context, int gpu);
void note_refusal(const wire::Refusal& refusal, int gpu);

// Fills in the buffers at and around the access's address. It is safe in a signal handler.
void find_buffers(wire::Access& access);

}  // namespace cuwhy::recorder

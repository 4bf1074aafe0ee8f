#pragma once

#include <array>

#include "recorder/arch.hpp"
#include "wire/recording.hpp"

namespace cuwhy::recorder {

struct ReturnAddresses {
  std::size_t depth = 0;
  std::array<Word, wire::max_frames> addresses{};
};

// The calling thread's stack, innermost first, without the recorder's frames or the driver's.
ReturnAddresses unwind();

// Where on the stack the return addresses lie.
struct ReturnSlots {
  std::size_t depth;
  std::array<Word, 40> places;
  std::array<Word, 40> addresses;
};

// Unwinds the frames above `base`, for as far as their return addresses can be found on the stack.
ReturnAddresses unwind_above(Word base, ReturnSlots& slots);

// Turns addresses into modules and offsets now, since the memory map dies with the process.
void locate_frames(const ReturnAddresses& addresses, wire::Stack& stack);

}  // namespace cuwhy::recorder

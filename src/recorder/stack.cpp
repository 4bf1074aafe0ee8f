#include "recorder/stack.hpp"

#include <unwind.h>

#include "recorder/driver.hpp"
#include "recorder/modules.hpp"
#include "recorder/own_memory.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start;
extern "C" [[gnu::visibility("hidden")]] const char _etext;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace cuwhy::recorder {
namespace {

bool in_recorder_code(Word address) { return address >= address_of(&__ehdr_start) && address < address_of(&_etext); }

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& stack = *static_cast<ReturnAddresses*>(data);
  int was_interrupted = 0;
  // An interrupted instruction is given as if it had called, since readers look just before each address.
  Word address = _Unwind_GetIPInfo(context, &was_interrupted);
  address += was_interrupted != 0 ? 1 : 0;
  if (address != 0 && !in_recorder_code(address) && !in_driver(address)) stack.addresses[stack.depth++] = address;
  return stack.depth < stack.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

struct SlotSearch {
  Word frame_begin;
  ReturnSlots& slots;
  ReturnAddresses stack;
};

_Unwind_Reason_Code add_slot(_Unwind_Context* context, void* data) {
  auto& search = *static_cast<SlotSearch*>(data);
  const Word address = _Unwind_GetIP(context);
  // This is where the frame that returns to the address ends.
  const Word frame_end = _Unwind_GetCFA(context);
  if (frame_end <= search.frame_begin) return _URC_NO_REASON;
  constexpr Word largest_frame = Word{8} << 20U;
  if (frame_end - search.frame_begin > largest_frame) return _URC_END_OF_STACK;
  Word place = call_pushes_return_address ? frame_end - sizeof(Word) : search.frame_begin;
  while (place < frame_end && read_at(place) != address) place += sizeof(Word);
  if (address == 0 || place >= frame_end) return _URC_END_OF_STACK;
  ReturnSlots& slots = search.slots;
  slots.places[slots.depth] = place;
  slots.addresses[slots.depth++] = address;
  search.frame_begin = frame_end;
  if (!in_recorder_code(address) && !in_driver(address)) search.stack.addresses[search.stack.depth++] = address;
  return slots.depth < slots.places.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

[[gnu::noinline]] ReturnAddresses unwind_above(Word base, ReturnSlots& slots) {
  SlotSearch search{base, slots, {}};
  const ModuleWalk walk;
  if (!is_module_lock_lost()) _Unwind_Backtrace(add_slot, &search);
  return search.stack;
}

ReturnAddresses unwind() {
  ReturnAddresses stack;
  // Linked statically: glibc's backtrace would dlopen the unwinder, and so wait for the loader's lock.
  const ModuleWalk walk;
  if (!is_module_lock_lost()) _Unwind_Backtrace(add_frame, &stack);
  return stack;
}

void locate_frames(const ReturnAddresses& addresses, wire::Stack& stack) {
  stack = {};
  any_module([&](const Module& module) {
    wire::Frame frame{};
    for (std::size_t index = 0; index < addresses.depth; ++index) {
      if (!module.contains(addresses.addresses[index])) continue;
      if (frame.module == 0) frame = {module.intern_path(), module.intern_build_id(), 0};
      frame.offset = addresses.addresses[index] - module.bias();
      stack.frames[index] = frame;
    }
    return false;
  });
  stack.depth = addresses.depth;
}

}  // namespace cuwhy::recorder

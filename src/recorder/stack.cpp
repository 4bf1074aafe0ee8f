#include "recorder/stack.hpp"

#include <unwind.h>

#include "recorder/driver.hpp"
#include "recorder/modules.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start;
extern "C" [[gnu::visibility("hidden")]] const char _etext;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace cuwhy::recorder {
namespace {

bool in_recorder_code(Word address) { return address >= address_of(&__ehdr_start) && address < address_of(&_etext); }

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& stack = *static_cast<ReturnAddresses*>(data);
  const Word address = _Unwind_GetIP(context);
  if (address != 0 && !in_recorder_code(address) && !in_driver(address)) stack.addresses[stack.depth++] = address;
  return stack.depth < stack.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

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

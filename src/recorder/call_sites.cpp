#include "recorder/call_sites.hpp"

#include <sys/prctl.h>

#include <algorithm>

#include "recorder/attachment.hpp"
#include "recorder/hash.hpp"
#include "recorder/own_memory.hpp"
#include "recorder/python_stack.hpp"
#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {
namespace {

// A stack is unwound once. It is the same again if the same return addresses lie in the same places.
struct UnwoundStack {
  std::atomic<Word> key;
  std::atomic<bool> is_ready;
  wire::StringId stack;
  Word base;
  ReturnSlots slots;

  // Each match shows that the next frame exists, so no read leaves the stack.
  [[nodiscard]] bool is_current() const {
    for (std::size_t index = 0; index < slots.depth; ++index) {
      if (read_at(slots.places[index]) != slots.addresses[index]) return false;
    }
    return true;
  }
};
constinit std::array<UnwoundStack, 8192> unwound_stacks{};
constinit std::atomic<wire::StringId> latest_python_stack{};

[[gnu::noinline, gnu::hot]] wire::StringId native_stack(Word hint) {
  constexpr std::size_t probes = 32;
  const Word base = address_of(__builtin_frame_address(0));
  const Word key = mix(base, hint) | 1U;
  for (std::size_t probe = 0; probe < probes; ++probe) {
    UnwoundStack& known = unwound_stacks[(key / 2 + probe) % unwound_stacks.size()];
    Word held = known.key.load(std::memory_order_relaxed);
    if (held == key && known.is_ready.load(std::memory_order_acquire) && known.base == base && known.is_current())
      return known.stack;
    if (held != 0 || !known.key.compare_exchange_strong(held, key)) continue;
    const SlowPath slow;
    known.base = base;
    known.stack = intern_stack(unwind_above(base, known.slots));
    known.is_ready = true;
    return known.stack;
  }
  return 0;
}

[[gnu::noinline]] ThreadKind examine_thread() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return std::string_view(name.data()).starts_with("pt_autograd") ? ThreadKind::Autograd : ThreadKind::Other;
}

bool is_autograd_thread() {
  if (this_thread.kind == ThreadKind::Unknown) this_thread.kind = examine_thread();
  return this_thread.kind == ThreadKind::Autograd;
}

}  // namespace

CallSite current_call_site(Word hint) {
  if (const wire::StringId python = current_python_stack(); python != 0) {
    latest_python_stack.store(python, std::memory_order_relaxed);
    return {python};
  }
  const wire::StringId borrowed = latest_python_stack.load(std::memory_order_relaxed);
  return borrowed != 0 && is_autograd_thread() ? CallSite{borrowed, true} : CallSite{native_stack(hint)};
}

wire::StringId current_native_stack() { return native_stack(0); }

wire::StackNode node_of(wire::StringId stack) {
  wire::StackNode node{};
  const std::string_view bytes = interned(stack);
  if (bytes.size() == sizeof node) std::memcpy(&node, bytes.data(), sizeof node);
  return node;
}

wire::StringId intern_node(const wire::StackNode& node) {
  return intern({reinterpret_cast<const char*>(&node), sizeof node}, wire::Strings::kernel_name_capacity);
}

[[gnu::noinline]] wire::StringId intern_stack(const ReturnAddresses& addresses) {
  wire::Stack located;
  locate_frames(addresses, located);
  wire::StringId node = 0;
  for (std::size_t index = located.depth; index-- > 0;) {
    const wire::Frame& frame = located.frames[index];
    if (frame.module == 0) continue;
    node = intern_node({node, frame.module, frame.build_id, 0, 0, 0, frame.offset});
    if (node == 0) break;
  }
  return node;
}

}  // namespace cuwhy::recorder

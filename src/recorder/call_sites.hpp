// Stacks that are cheap enough to take at every launch. Each is named by its innermost node in the shared tree.
#pragma once

#include "recorder/stack.hpp"

namespace cuwhy::recorder {

struct CallSite {
  wire::StringId stack = 0;
  bool is_backward = false;
};

// Gives the Python stack if the thread has one, and otherwise the native one. `hint` spreads the cache's keys.
CallSite current_call_site(Word hint);

wire::StringId current_native_stack();

wire::StackNode node_of(wire::StringId stack);
wire::StringId intern_node(const wire::StackNode& node);
wire::StringId intern_stack(const ReturnAddresses& addresses);

}  // namespace cuwhy::recorder

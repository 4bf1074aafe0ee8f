// Reads the calling thread's own Python frames, which stay put while it is in C code, with or without the GIL.
#pragma once

#include "recorder/modules.hpp"

namespace cuwhy::recorder {

void adopt_interpreter(const Module& interpreter);
void forget_interpreter_if_unloaded();

// Gives 0 for a thread without Python frames, and under an interpreter whose layout is not known.
wire::StringId current_python_stack();

}  // namespace cuwhy::recorder

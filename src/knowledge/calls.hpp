// What the driver's entry points are for, and which of their failures are routine.
#pragma once

#include <string_view>

namespace cuwhy {

// Returns the call's arguments that are worth showing, in order, as "name:kind" words; "_" skips an argument.
// Kinds: p is a pointer or handle, n a size, i a signed 32-bit number.
std::string_view call_signature(std::string_view call);

// A failure is routine if healthy programs cause it all the time, to ask a question or while they shut down.
bool is_routine_failure(std::string_view call, int status);

// Returns true for a runtime API name such as "cudaMalloc", but not for "cuMemAlloc" or "cudart::start".
bool is_runtime_function(std::string_view function);

// A waiting call can block until the GPU's earlier work has finished.
bool is_waiting_call(std::string_view call);
bool is_launch_call(std::string_view call);
bool is_code_load_call(std::string_view call);
bool is_context_creation_call(std::string_view call);
bool is_host_allocation_call(std::string_view call);

}  // namespace cuwhy

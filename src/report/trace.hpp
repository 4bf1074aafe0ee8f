#pragma once

#include <span>

#include "facts/run.hpp"

namespace cuwhy {

// Renders the calls in the Trace Event format, which Perfetto and chrome://tracing open.
std::string render_trace(const Run& run, std::span<const TracedCall> calls);

}  // namespace cuwhy

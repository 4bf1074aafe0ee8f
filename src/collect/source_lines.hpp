// Turns the addresses in a run's stacks into functions and source lines.
#pragma once

#include "facts/run.hpp"

namespace cuwhy {

void symbolize_stacks(Run& run);

}  // namespace cuwhy

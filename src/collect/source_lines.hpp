// Turns the addresses in a run's stacks into functions and source lines.
#pragma once

#include "facts/hang.hpp"
#include "facts/run.hpp"

namespace cuwhy {

void symbolize_stacks(Run& run);
void symbolize_stacks(Hang& hang);

}  // namespace cuwhy

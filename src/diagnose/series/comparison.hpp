#pragma once

#include "facts/series.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

// Says how often the runs fail and what tells the failing ones apart. The findings are the first failing run's.
void compare_runs(const Series& series, Diagnosis& diagnosis);

}  // namespace cuwhy

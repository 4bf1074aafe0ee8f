#pragma once

#include "facts/facts.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

// Fills in the summary line and the overview, once the findings are there.
void summarize(const Facts& facts, Diagnosis& diagnosis);

}  // namespace cuwhy

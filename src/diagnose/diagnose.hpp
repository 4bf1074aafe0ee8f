#pragma once

#include "facts/facts.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

// A pure function: the same facts give the same diagnosis on any machine.
Diagnosis diagnose(const Facts& facts);

}  // namespace cuwhy

// Asks every rule about one symptom.
#pragma once

#include "triage/symptom.hpp"

namespace cuwhy {

// Gives every proven cause, since each is a fault of its own, or failing that the three best candidates.
std::vector<Finding> explain_symptom(const Symptom& symptom);

}  // namespace cuwhy

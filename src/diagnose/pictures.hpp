#pragma once

#include "facts/facts.hpp"
#include "finding/finding.hpp"
#include "finding/pictures.hpp"

namespace cuwhy {

// Chooses the process and the GPU that the diagnosis is most about.
Pictures pictures_of(const Facts& facts, const Diagnosis& diagnosis);

}  // namespace cuwhy

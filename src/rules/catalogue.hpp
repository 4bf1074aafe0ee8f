// The table of rules. A rule may not include this, so no rule can call another.
#pragma once

#include <set>
#include <span>

#include "rules/rule.hpp"

namespace cuwhy {

// The rules come in the order of `Cause`.
std::span<const Rule* const> all_rules();
// Gives the facts needed by the rules that are candidates for this symptom.
std::set<Fact> facts_needed_for(const Symptom& symptom);
// The pages are sorted by id.
std::vector<CausePage> cause_pages();

}  // namespace cuwhy

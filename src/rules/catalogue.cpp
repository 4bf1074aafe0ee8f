#include "rules/catalogue.hpp"

#include <array>

namespace cuwhy {

namespace rules {
#define CUWHY_CAUSE(name, rule) extern const Rule rule;
#include "finding/causes.inc"
#undef CUWHY_CAUSE
}  // namespace rules

std::span<const Rule* const> all_rules() {
  static constexpr std::array table{
#define CUWHY_CAUSE(name, rule) &rules::rule,
#include "finding/causes.inc"
#undef CUWHY_CAUSE
  };
  return table;
}

std::set<Fact> facts_needed_for(const Symptom& symptom) {
  std::set<Fact> facts;
  for (const Rule* rule : all_rules()) {
    if (one_of(symptom.stage, rule->needs.at) || symptom.has_status(rule->needs.after)) facts.insert(rule->needs.facts);
  }
  return facts;
}

std::vector<CausePage> cause_pages() {
  std::vector<CausePage> pages;
  for (const Rule* rule : all_rules()) pages.push_back(rule->page);
  std::ranges::sort(pages, {}, [](const CausePage& page) { return id_of(page.cause); });
  return pages;
}

}  // namespace cuwhy

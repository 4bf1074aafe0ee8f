#include "diagnose/series/comparison.hpp"

#include <fmt/format.h>

#include <set>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "base/text.hpp"
#include "diagnose/series/statistics.hpp"

namespace cuwhy {
namespace {

// For all the comparisons of one series together.
constexpr double accepted_chance = 0.01;
constexpr std::size_t most_differences = 8;

struct Tally {
  std::size_t failed = 0;
  std::size_t passed = 0;
  const RunDigest* example = nullptr;

  void add(const RunDigest& run) {
    ++(run.failed ? failed : passed);
    example = &run;
  }
  [[nodiscard]] std::size_t total() const { return failed + passed; }
};

struct Difference {
  std::string group;
  std::string text;
  double chance = 1;
  bool is_clean = false;  // every failing run is on one side, and every passing run on the other
  std::string subject;
  std::string value;                          // The property's own text.
  std::pair<std::size_t, std::size_t> split;  // How many failing and good runs have it.
  bool goes_with_failure = true;
};

struct Comparison {
  std::vector<Difference> differences;
  std::map<std::string, std::vector<std::string>> odd_ones;  // by subject
  std::set<std::string> groups;
};

// Properties with one subject are values of one thing: a variable, a library or a setting.
std::string subject_of(const Property& property) {
  const std::string_view text = property.text;
  if (text.starts_with(property.group + " is ")) return property.group;
  if (!text.starts_with('`')) return property.text;
  if (!text.ends_with("` is loaded")) return std::string(before(text, "="));
  return std::string(before(file_name(before(text.substr(1), "`")), ".so"));
}

void compare_properties(const Series& series, Comparison& comparison) {
  std::vector<Tally> by_property(series.properties.size());
  std::map<std::string_view, Tally> by_group;
  for (const RunDigest& run : series.runs) {
    std::set<std::string_view> groups;
    for (const std::uint32_t property : std::set(run.properties.begin(), run.properties.end())) {
      if (property >= by_property.size()) continue;
      by_property[property].add(run);
      if (groups.insert(series.properties[property].group).second) by_group[series.properties[property].group].add(run);
    }
  }

  for (std::size_t index = 0; index < by_property.size(); ++index) {
    const Property& property = series.properties[index];
    const Tally& with = by_property[index];
    const Tally& all = by_group[property.group];
    if (all.failed > 0 && all.passed > 0) comparison.groups.insert(property.group);
    if (with.total() == all.total() || with.total() == 0) continue;
    if (with.total() * 4 <= all.total() || all.total() <= 4) {
      add_once(comparison.odd_ones[subject_of(property)],
               fmt::format("{} only in {}", property.text,
                           with.total() == 1 ? with.example->name : counted(with.total(), "run")));
    }
    if (all.failed == 0 || all.passed == 0) continue;
    comparison.differences.push_back(
        {property.group,
         fmt::format("{}: in {} of {} failing runs, and {} of {} good ones", property.text, with.failed, all.failed,
                     with.passed, all.passed),
         chance_of_split(all.total(), all.failed, with.total(), with.failed),
         (with.failed == all.failed && with.passed == 0) || (with.failed == 0 && with.passed == all.passed),
         subject_of(property),
         property.text,
         {with.failed, with.passed},
         with.failed * all.passed > with.passed * all.failed});
  }
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void compare_measures(const Series& series, Comparison& comparison) {
  std::map<std::string, std::array<std::vector<double>, 2>> values;
  for (const RunDigest& run : series.runs) {
    for (const auto& [name, value] : run.measures) values[name][run.failed ? 1 : 0].push_back(value);
  }
  for (const auto& [name, sides] : values) {
    if (sides[0].empty() || sides[1].empty()) continue;
    comparison.groups.insert(name);
    const double good = median_of(sides[0]);
    const double bad = median_of(sides[1]);
    // Memory drifts and timing jitters, steadily enough for a test to notice and too little to matter.
    if (std::abs(bad - good) <= std::max(std::max(good, bad) / 10, 0.1)) continue;
    comparison.differences.push_back(
        {name, fmt::format("{}: typically {:g} in failing runs, and {:g} in good ones", name, bad, good),
         chance_of_shift(sides[0], sides[1]), false, name});
  }
}

// In the order in which they failed, by each machine's own clock.
void add_groups_by_cause(const Series& series, std::vector<Evidence>& rows) {
  std::vector<const RunDigest*> failed;
  std::vector<std::string> terminated;
  for (const RunDigest& run : series.runs) {
    if (run.failed) failed.push_back(&run);
    if (run.was_terminated) terminated.push_back(run.name);
  }
  if (!series.is_repeat) std::ranges::stable_sort(failed, {}, &RunDigest::failed_at);
  std::vector<std::string> causes;
  std::map<std::string, std::vector<std::string>> names;
  for (const RunDigest* run : failed) {
    add_once(causes, run->cause);
    names[run->cause].push_back(run->name);
  }
  if (!series.is_repeat && failed.size() > 1 && failed[0]->failed_at > 0)
    rows.push_back(
        {"first",
         fmt::format("{}, {:.3f} s before the next", failed[0]->name, failed[1]->failed_at - failed[0]->failed_at),
         ""});
  for (const std::string& cause : causes)
    rows.push_back(
        {"failed", fmt::format("{}: {}", cause.empty() ? "no CUDA cause" : cause, listed(names[cause], 6)), ""});
  if (!terminated.empty()) rows.push_back({"ended", "from outside, or not yet: " + listed(terminated, 6), ""});
}

// One subject makes one row, which leads with the value that the failing runs have.
std::vector<Difference> merge_by_subject(std::vector<Difference> differences) {
  std::ranges::stable_sort(differences, {},
                           [](const Difference& one) { return std::pair(!one.goes_with_failure, one.chance); });
  std::vector<Difference> merged;
  std::map<std::string, std::pair<std::size_t, bool>> rows;
  for (Difference& difference : differences) {
    const auto [entry, is_new] = rows.try_emplace(difference.subject, merged.size(), false);
    auto& [row, has_both_sides] = entry->second;
    if (is_new) {
      merged.push_back(std::move(difference));
    } else if (difference.goes_with_failure != merged[row].goes_with_failure && !std::exchange(has_both_sides, true)) {
      merged[row].text += "; in good ones, " + difference.value;
    }
  }
  std::ranges::stable_sort(merged, {}, &Difference::chance);
  return merged;
}

// A plugin brings dozens of libraries along, and they are one difference.
std::vector<Difference> fold_libraries(std::vector<Difference> differences) {
  std::vector<Difference> folded;
  std::map<std::pair<std::size_t, std::size_t>, std::pair<std::size_t, std::vector<std::string>>> companions;
  for (Difference& difference : differences) {
    if (difference.value.ends_with("` is loaded")) {
      const auto [entry, is_first] =
          companions.try_emplace(difference.split, folded.size(), std::vector<std::string>());
      if (!is_first) {
        entry->second.second.push_back(code(file_name(before(difference.value.substr(1), "`"))));
        continue;
      }
    }
    folded.push_back(std::move(difference));
  }
  for (const auto& entry : companions) {
    const auto& [row, names] = entry.second;
    if (!names.empty()) folded[row].text += "; the same goes for " + listed(names, 3);
  }
  return folded;
}

void add_differences(const Series& series, Comparison comparison, std::vector<Evidence>& rows) {
  std::vector<Difference>& differences = comparison.differences;
  std::set<std::pair<std::string, std::pair<std::size_t, std::size_t>>> tests;
  for (const Difference& difference : differences) tests.emplace(difference.group, difference.split);
  const double threshold = accepted_chance / static_cast<double>(std::max<std::size_t>(tests.size(), 1));
  std::erase_if(differences, [threshold](const Difference& difference) {
    return difference.chance > threshold && !difference.is_clean;
  });
  for (const Difference& difference : differences) comparison.groups.erase(difference.group);
  differences = fold_libraries(merge_by_subject(std::move(differences)));
  differences.resize(std::min(differences.size(), most_differences));
  for (const Difference& difference : differences) {
    const bool is_firm = difference.chance <= threshold;
    rows.push_back({is_firm || !series.is_repeat ? "differs" : "maybe", difference.text,
                    is_firm ? "beyond chance" : "too few runs to rule out chance"});
  }
  if (differences.empty())
    rows.push_back({"differs", "nothing that was recorded tells the failing runs from the good ones", ""});
  if (!comparison.groups.empty())
    rows.push_back({"not", listed({comparison.groups.begin(), comparison.groups.end()}, 12, "or"), ""});
}

}  // namespace

void compare_runs(const Series& series, Diagnosis& diagnosis) {
  std::vector<bool> outcomes;
  for (const RunDigest& run : series.runs) outcomes.push_back(run.failed);
  const auto failed = static_cast<std::size_t>(std::ranges::count(series.runs, true, &RunDigest::failed));
  const std::size_t total = outcomes.size();
  if (total == 0) return;
  diagnosis.summary = fmt::format("{} of {} failed", failed, counted(total, series.is_repeat ? "run" : "report"));
  std::vector<Evidence>& rows = diagnosis.overview;
  rows.clear();
  if (series.is_repeat) {
    const auto [low, high] = rate_interval(failed, total);
    diagnosis.summary +=
        fmt::format(", so the rate is between {:.1f}% and {:.1f}% (95% interval)", low * 100, high * 100);
  }
  add_groups_by_cause(series, rows);
  Comparison comparison;
  compare_properties(series, comparison);
  compare_measures(series, comparison);
  if (failed > 0 && failed < total) {
    if (series.is_repeat && failed > 1) {
      rows.push_back({"pattern",
                      chance_of_bursts(outcomes) < accepted_chance ? "the failures come in bursts"
                                                                   : "no sign that the failures come in bursts",
                      ""});
    }
    add_differences(series, std::move(comparison), rows);
  } else if (!series.is_repeat) {
    // Settings come before libraries, of which there can be hundreds.
    std::size_t shown = 0;
    for (const bool is_library : {false, true}) {
      for (const auto& [subject, texts] : comparison.odd_ones) {
        if (contains(texts.front(), "` is loaded") == is_library && shown++ < most_differences)
          rows.push_back({"odd", listed(texts, 4), ""});
      }
    }
    if (comparison.odd_ones.empty()) rows.push_back({"odd", "no report stands out from the others", ""});
  }
}

}  // namespace cuwhy

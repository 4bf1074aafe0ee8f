#include "diagnose/series/statistics.hpp"

#include <gmock/gmock.h>

#include <random>

#include "diagnose/series/comparison.hpp"

namespace cuwhy {
namespace {

TEST(Statistics, AgreeWithCountingByHand) {
  EXPECT_NEAR(chance_of_split(8, 4, 4, 4), 2.0 / 70, 1e-9);
  EXPECT_NEAR(chance_of_bursts({true, true, true, false, false, false}), 2.0 / 20, 1e-9);
  EXPECT_NEAR(chance_of_bursts({true, false, true, false}), 1, 1e-9);
  EXPECT_NEAR(chance_of_shift({1, 2}, {3, 4}), 2.0 / 6, 1e-9);
  EXPECT_NEAR(rate_interval(0, 100).second, 0.037, 1e-3);
}

// Forty coin-toss properties and a noisy measure, none of which has to do with failing unless `planted`.
bool claims_a_difference(std::mt19937& random, bool planted) {
  Series series{.is_repeat = true, .properties = {{"g", ""}}};
  for (int property = 0; property < 40; ++property) series.properties.push_back({"g", std::to_string(property)});
  for (int number = 0; number < 50; ++number) {
    RunDigest& run = series.runs.emplace_back(RunDigest{.failed = random() % 3 == 0, .properties = {0}});
    run.measures["memory"] = static_cast<double>(random() % 1000 + (planted && !run.failed ? 1000 : 0));
    for (std::uint32_t property = 1; property <= 40; ++property) {
      if (random() % 2 == 0) run.properties.push_back(property);
    }
  }
  Diagnosis diagnosis;
  compare_runs(series, diagnosis);
  return std::ranges::count(diagnosis.overview, "beyond chance", &Evidence::source) > 0;
}

TEST(Comparison, SeldomTakesChanceForACauseAndFindsARealOne) {
  std::mt19937 random(1);
  int false_claims = 0;
  for (int round = 0; round < 200; ++round) false_claims += claims_a_difference(random, false) ? 1 : 0;
  EXPECT_LE(false_claims, 4);
  EXPECT_TRUE(claims_a_difference(random, true));
}

}  // namespace
}  // namespace cuwhy

#include "diagnose/series/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace cuwhy {
namespace {

double log_choose(double count, double chosen) {
  if (chosen < 0 || chosen > count) return -std::numeric_limits<double>::infinity();
  return std::lgamma(count + 1) - std::lgamma(chosen + 1) - std::lgamma(count - chosen + 1);
}

double real(std::size_t count) { return static_cast<double>(count); }

}  // namespace

double chance_of_split(std::size_t total, std::size_t failed, std::size_t with, std::size_t failed_with) {
  double at_most = 0;
  double at_least = 0;
  for (std::size_t count = 0; count <= std::min(failed, with); ++count) {
    const double chance =
        std::exp(log_choose(real(with), real(count)) + log_choose(real(total - with), real(failed - count)) -
                 log_choose(real(total), real(failed)));
    if (count <= failed_with) at_most += chance;
    if (count >= failed_with) at_least += chance;
  }
  return std::min(1.0, 2 * std::min(at_most, at_least));
}

double chance_of_shift(const std::vector<double>& first, const std::vector<double>& second) {
  std::map<double, std::pair<double, double>> counts;
  for (const double value : first) ++counts[value].first;
  for (const double value : second) ++counts[value].second;
  double wins = 0;
  double below = 0;
  double ties = 0;
  for (const auto& [value, count] : counts) {
    wins += count.first * (below + count.second / 2);
    below += count.second;
    ties += std::pow(count.first + count.second, 3) - (count.first + count.second);
  }
  const double pairs = real(first.size()) * real(second.size());
  const double total = real(first.size() + second.size());
  const double variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)));
  if (pairs == 0 || variance < 1e-9) return 1;
  // With few runs or many ties the approximation can fall below the rarest arrangement that exists.
  return std::max(std::erfc(std::abs(wins - pairs / 2) / std::sqrt(2 * variance)),
                  2 * std::exp(-log_choose(total, real(first.size()))));
}

double chance_of_bursts(const std::vector<bool>& failed) {
  const auto bad = static_cast<double>(std::count(failed.begin(), failed.end(), true));
  const double good = real(failed.size()) - bad;
  std::size_t streaks = 1;
  for (std::size_t index = 1; index < failed.size(); ++index) streaks += failed[index] != failed[index - 1] ? 1U : 0U;
  double chance = 0;
  for (std::size_t count = 2; count <= streaks; ++count) {
    const double fewer = real(count / 2);
    const double more = real(count) - fewer;
    for (const auto& [of_bad, of_good] : {std::pair(fewer, more), std::pair(more, fewer)}) {
      chance +=
          std::exp(log_choose(bad - 1, of_bad - 1) + log_choose(good - 1, of_good - 1) - log_choose(bad + good, bad));
    }
  }
  return streaks < 2 ? 1 : chance;
}

std::pair<double, double> rate_interval(std::size_t failed, std::size_t total) {
  constexpr double z_squared = 1.96 * 1.96;
  const double middle = real(failed) + z_squared / 2;
  const double half = std::sqrt(z_squared * (real(failed) * real(total - failed) / real(total) + z_squared / 4));
  return {std::max(0.0, middle - half) / (real(total) + z_squared), (middle + half) / (real(total) + z_squared)};
}

}  // namespace cuwhy

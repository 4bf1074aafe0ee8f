// Each test gives the chance of seeing so lopsided a result if nothing were behind it.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace cuwhy {

// Fisher's exact test, two-sided by doubling: `failed_with` of the `failed` runs have a property that `with` of `total`
// have.
double chance_of_split(std::size_t total, std::size_t failed, std::size_t with, std::size_t failed_with);

// The Mann-Whitney test, by its normal approximation with ties.
double chance_of_shift(const std::vector<double>& first, const std::vector<double>& second);

// The Wald-Wolfowitz runs test, exact and one-sided: this few changes between passing and failing.
double chance_of_bursts(const std::vector<bool>& failed);

// Wilson's 95% interval.
std::pair<double, double> rate_interval(std::size_t failed, std::size_t total);

}  // namespace cuwhy

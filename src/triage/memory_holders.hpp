// Reads a GPU's holders: which of the user's lines they are, and which of them keep growing.
#pragma once

#include "facts/run.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

// Holders that the user would call one place.
struct HolderGroup {
  std::string place;  // "model.py:21, in `forward`, called from train.py:48"
  std::string source;
  Holding holding;
  std::vector<const Holder*> holders;

  // Gives "71.4 GiB in 2,940 tensors made at model.py:21, ...".
  [[nodiscard]] Evidence as_evidence(std::string label) const;
};

using HoldingAt = Holding Holder::*;

// The largest comes first, and those that hold nothing are left out.
std::vector<HolderGroup> group_holders(const std::vector<Holder>& holders, HoldingAt moment);

// Gives a row for each of the largest groups, and one for what is left of `in_use`.
std::vector<Evidence> describe_holders(const std::vector<Holder>& holders, HoldingAt moment, std::uint64_t in_use,
                                       const std::string& label);

struct SteadyGrowth {
  std::uint64_t bytes = 0;
  std::uint64_t steps = 0;      // those of the holder that grew most
  std::vector<Holder> holders;  // In these, `at_shortage` is what each has gained.

  [[nodiscard]] std::uint64_t bytes_a_step() const { return steps > 0 ? bytes / steps : 0; }
};

// Each finds the holders that had grown step after step, and were still growing at that moment.
SteadyGrowth growth_until_shortage(const MemoryUse& use);
SteadyGrowth growth_until_end(const MemoryUse& use);

}  // namespace cuwhy

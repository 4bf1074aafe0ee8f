// The numbers of a failed allocation, from the recording where there is one and otherwise from the message.
#pragma once

#include "triage/memory_holders.hpp"
#include "triage/symptom.hpp"

namespace cuwhy {

struct MemoryBudget : MemoryFigures {
  const MemoryUse* use = nullptr;      // the GPU's, if it was recorded
  const Shortage* shortage = nullptr;  // null if no recorded allocation stands behind this failure
  bool is_capped = false;              // The allocator refused by itself, while the GPU had room.

  // Gives how much more would have been needed, or 0 if that is unknown.
  [[nodiscard]] std::uint64_t shortfall() const;
  // Gives the most that the allocator could have had, or 0 if that is unknown.
  [[nodiscard]] std::uint64_t limit() const { return is_capped && allowed ? *allowed : total.value_or(0); }
  [[nodiscard]] HoldingAt moment() const { return shortage != nullptr ? &Holder::at_shortage : &Holder::at_peak; }
  [[nodiscard]] MemoryTotals totals() const;
  // Gives the memory that this library had taken from the driver.
  [[nodiscard]] std::uint64_t pool_of(std::string_view owner) const;
};

MemoryBudget memory_budget(const Symptom& symptom);

}  // namespace cuwhy

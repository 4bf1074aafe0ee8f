// Keeps the books of one GPU's memory. The caller holds the lock of the allocations.
#pragma once

#include "wire/memory.hpp"

namespace cuwhy::recorder {

struct HolderKey {
  wire::StringId stack = 0;
  wire::StringId library = 0;
  wire::HolderKind kind = wire::HolderKind::Block;
  bool is_backward = false;
};

class Books {
 public:
  void open(wire::Ledger& ledger, const std::atomic<std::uint64_t>& launch_clock);
  [[nodiscard]] wire::Ledger* ledger() const { return ledger_; }

  // Gives the holder's number.
  std::uint16_t add(const HolderKey& key, std::uint64_t bytes);
  void subtract(std::uint16_t number, std::uint64_t bytes);
  void note_refusal(const wire::Refusal& refusal);

 private:
  std::uint16_t find(const HolderKey& key);
  wire::Holder& about_to_change(std::uint16_t number);
  void mark(wire::Mark mark);
  void follow_growth(wire::Holder& holder, std::uint64_t added);
  void count_event();
  void begin_period();

  wire::Ledger* ledger_ = nullptr;
  const std::atomic<std::uint64_t>* launch_clock_ = nullptr;
  std::uint64_t allocations_outside_models_ = 0;
  std::uint64_t events_in_period_ = 0;
  std::uint32_t merges_ = 0;
  bool driver_just_refused_ = false;
  std::array<std::uint16_t, std::size_t{2} * wire::max_holders> index_{};
};

}  // namespace cuwhy::recorder

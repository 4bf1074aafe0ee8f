#include "supervisor/linux/memory_reader.hpp"

#include <algorithm>
#include <numeric>

#include "knowledge/uuid.hpp"

namespace cuwhy {
namespace {

MemoryTotals totals_of(const wire::MarkedTotals& mark) {
  return {mark.bytes[0], mark.bytes[1], mark.bytes[2], mark.launches};
}

Holding holding_at(const wire::Ledger& ledger, const wire::Holder& holder, wire::Mark mark) {
  if (ledger.marks[mark].serial == 0) return {};
  const wire::Holding holding = holder.serials[mark] == ledger.marks[mark].serial ? holder.marked[mark] : holder.now;
  return {holding.bytes, holding.count};
}

// Each holder is paired with its size, so that the living process cannot change the order during the sort.
std::vector<std::pair<std::uint64_t, std::size_t>> largest_holders(const wire::Ledger& ledger) {
  constexpr std::size_t most = 160;
  std::vector<std::pair<std::uint64_t, std::size_t>> sizes;
  for (std::size_t number = 0; number < std::min(ledger.holder_count, wire::max_holders); ++number) {
    const wire::Holder& holder = ledger.holders[number];
    const std::uint64_t size =
        std::max({holding_at(ledger, holder, wire::AtPeak).bytes, holding_at(ledger, holder, wire::AtShortage).bytes,
                  holder.growth.steps > 1 ? holder.growth.to_bytes : 0});
    if (holder.kind != wire::HolderKind::Cache && size > 0) sizes.emplace_back(size, number);
  }
  std::ranges::sort(sizes, std::greater{});
  sizes.resize(std::min(sizes.size(), most));
  return sizes;
}

void read_holders(const RecordReader& reader, const wire::Ledger& ledger, MemoryUse& use) {
  for (const wire::Period& period : std::span(ledger.periods).first(std::min(ledger.period_count, wire::max_periods)))
    use.periods.push_back({reader.seconds(period.begin), period.highest});
  if (use.periods.empty()) return;
  use.periods.back().highest = ledger.highest_in_period;
  for (const auto& [size, number] : largest_holders(ledger)) {
    const wire::Holder& holder = ledger.holders[number];
    const wire::Growth& growth = holder.growth;
    use.holders.push_back({reader.stack_from(holder.stack),
                           reader.text(holder.library),
                           holder.kind == wire::HolderKind::Tensor,
                           holder.is_backward != 0,
                           holder.is_in_model != 0,
                           holding_at(ledger, holder, wire::AtPeak),
                           holding_at(ledger, holder, wire::AtShortage),
                           {growth.steps, growth.from_bytes, growth.to_bytes, growth.last_launch, growth.longest_gap,
                            growth.is_repeated != 0}});
    for (std::size_t period = 0; period + 1 < use.periods.size(); ++period)
      use.holders.back().lowest.push_back(std::uint64_t{ledger.lowest_kibibytes[number][period]} << 10U);
    use.holders.back().lowest.push_back(std::uint64_t{holder.lowest_kibibytes} << 10U);
  }
}

}  // namespace

MemoryUse read_memory_use(const RecordReader& reader, const wire::Ledger& ledger, std::uint64_t launches,
                          bool wants_holders) {
  MemoryUse use{ledger.ordinal, gpu_uuid_text(ledger.uuid),           ledger.total_bytes, ledger.has_gaps != 0,
                launches,       totals_of(ledger.marks[wire::AtPeak])};
  if (ledger.marks[wire::AtShortage].serial != 0) {
    const wire::Refusal& refusal = ledger.refusal;
    use.shortage = {reader.seconds(refusal.time),
                    refusal.requested,
                    refusal.total_bytes != 0 ? std::optional(refusal.free_bytes) : std::nullopt,
                    reader.stack_from(refusal.stack),
                    reader.text(refusal.library),
                    refusal.by_driver != 0,
                    refusal.by_pytorch != 0,
                    totals_of(ledger.marks[wire::AtShortage])};
    if (refusal.total_bytes != 0) use.total_bytes = refusal.total_bytes;
  }
  if (use.shortage || wants_holders) read_holders(reader, ledger, use);
  return use;
}

}  // namespace cuwhy

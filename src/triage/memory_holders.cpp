#include "triage/memory_holders.hpp"

#include <fmt/format.h>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "knowledge/libraries.hpp"
#include "knowledge/pools.hpp"
#include "triage/attribution.hpp"

namespace cuwhy {
namespace {

Evidence place_of(const Holder& holder) {
  // The line that a backward pass borrows is only near the call of `backward`.
  if (holder.is_backward) return {"", "in the backward pass"};
  const std::optional<Evidence> line = locate_with_callers("", holder.stack);
  const std::string_view pool = pool_owner(holder.library);
  std::string by;
  if (!pool.empty() && pool != "PyTorch") by = fmt::format("by {} ", pool);
  if (is_nvidia_library(holder.library)) by = fmt::format("by {} ", code(file_name(holder.library)));
  if (line) return {"", by + "at " + line->text, line->source};
  // A program that is all library code, such as an installed server, still has an innermost line.
  if (!holder.stack.empty() && holder.stack.front().line > 0) {
    const Frame& frame = holder.stack.front();
    return {"", fmt::format("{}at {}:{}, in {}", by, file_name(frame.file), frame.line, code(frame.function)),
            frame.file};
  }
  if (by.empty() && !holder.library.empty()) by = fmt::format("by {} ", code(file_name(holder.library)));
  return {"", by + "at an unknown line"};
}

bool was_growing_at(const Growth& growth, std::uint64_t launch, std::uint64_t least_steps) {
  return growth.steps >= least_steps && launch <= growth.last_launch + 2 * growth.longest_gap;
}

void add_grower(Holder holder, Holding held, SteadyGrowth& all) {
  holder.at_shortage = {held.bytes - std::min(holder.growth.from_bytes, held.bytes), held.count};
  all.bytes += holder.at_shortage.bytes;
  const auto is_smaller = [&holder](const Holder& other) { return other.at_shortage.bytes < holder.at_shortage.bytes; };
  if (std::ranges::all_of(all.holders, is_smaller)) all.steps = holder.growth.steps;
  all.holders.push_back(std::move(holder));
}

}  // namespace

Evidence HolderGroup::as_evidence(std::string label) const {
  const bool of_tensors = holders.front()->is_tensor;
  const std::string pieces = holding.count > 0 ? " in " + counted(holding.count, of_tensors ? "tensor" : "block") : "";
  return {std::move(label), fmt::format("{}{} made {}", byte_size(holding.bytes), pieces, place), source};
}

std::vector<HolderGroup> group_holders(const std::vector<Holder>& holders, HoldingAt moment) {
  std::vector<HolderGroup> groups;
  for (const Holder& holder : holders) {
    if ((holder.*moment).bytes == 0) continue;
    const Evidence place = place_of(holder);
    auto group = std::ranges::find(groups, place.text, &HolderGroup::place);
    if (group == groups.end()) group = groups.insert(group, {place.text, place.source});
    group->holding.bytes += (holder.*moment).bytes;
    group->holding.count += (holder.*moment).count;
    group->holders.push_back(&holder);
  }
  std::ranges::stable_sort(groups, std::greater{}, [](const HolderGroup& group) { return group.holding.bytes; });
  return groups;
}

std::vector<Evidence> describe_holders(const std::vector<Holder>& holders, HoldingAt moment, std::uint64_t in_use,
                                       const std::string& label) {
  constexpr std::size_t most = 4;
  std::vector<Evidence> rows;
  std::uint64_t rest = in_use;
  for (const HolderGroup& group : group_holders(holders, moment)) {
    if (rows.size() == most || (!rows.empty() && group.holding.bytes < in_use / 100)) break;
    rows.push_back(group.as_evidence(rows.empty() ? label : ""));
    rest -= std::min(group.holding.bytes, rest);
  }
  if (!rows.empty() && rest > in_use / 100) rows.push_back({"", byte_size(rest) + " made elsewhere"});
  return rows;
}

SteadyGrowth growth_until_shortage(const MemoryUse& use) {
  SteadyGrowth all;
  for (const Holder& holder : use.holders) {
    if (use.shortage && was_growing_at(holder.growth, use.shortage->totals.launches, 4) &&
        holder.at_shortage.bytes >= holder.growth.to_bytes / 2)
      add_grower(holder, holder.at_shortage, all);
  }
  return all;
}

SteadyGrowth growth_until_end(const MemoryUse& use) {
  SteadyGrowth all;
  for (const Holder& holder : use.holders) {
    if (was_growing_at(holder.growth, use.launches, 16) && !holder.growth.is_repeated)
      add_grower(holder, {holder.growth.to_bytes, holder.at_peak.count}, all);
  }
  return all;
}

}  // namespace cuwhy

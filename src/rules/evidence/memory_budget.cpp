#include "rules/evidence/memory_budget.hpp"

#include "knowledge/pools.hpp"

namespace cuwhy {
namespace {

MemoryFigures figures_of(const Symptom& symptom) {
  const Failure& failure = symptom.failure;
  const std::optional<PythonError>& raised = symptom.process->python_error;
  MemoryFigures figures = failure.memory.value_or(raised ? raised->memory.value_or(MemoryFigures{}) : MemoryFigures{});
  if (!figures.requested) figures.requested = failure.requested_bytes();
  if (failure.device && !figures.total) {
    figures.total = failure.device->total_bytes;
    figures.free = failure.device->free_bytes;
  }
  return figures;
}

// The GPU of the latest shortage, or else the fullest one.
const MemoryUse* troubled_gpu(const Process& process) {
  const auto found = std::ranges::max_element(process.memory, {}, [](const MemoryUse& use) {
    return std::pair(use.shortage ? use.shortage->seconds : -1, use.peak.in_use());
  });
  return found != process.memory.end() ? &*found : nullptr;
}

void add_shortage(const MemoryUse& use, const Shortage& shortage, MemoryBudget& budget) {
  budget.shortage = &shortage;
  if (shortage.requested > 0) budget.requested = shortage.requested;
  if (shortage.free_bytes) budget.free = shortage.free_bytes;
  if (use.total_bytes > 0) budget.total = use.total_bytes;
  budget.allocator = shortage.by_pytorch ? "PyTorch" : pool_owner(shortage.library);
  budget.allocated = shortage.totals.in_use();
  budget.idle = shortage.totals.idle();
  budget.is_capped = !shortage.by_driver;
}

}  // namespace

std::uint64_t MemoryBudget::shortfall() const {
  const std::uint64_t held = allocated.value_or(0) + idle.value_or(0);
  const std::optional<std::uint64_t> room = is_capped && allowed ? *allowed - std::min(held, *allowed) : free;
  return requested && room ? *requested - std::min(*room, *requested) : 0;
}

MemoryTotals MemoryBudget::totals() const {
  if (shortage != nullptr) return shortage->totals;
  return use != nullptr ? use->peak : MemoryTotals{};
}

std::uint64_t MemoryBudget::pool_of(std::string_view owner) const {
  std::uint64_t bytes = owner == "PyTorch" ? totals().cache : 0;
  if (use == nullptr) return bytes;
  for (const Holder& holder : use->holders) bytes += pool_owner(holder.library) == owner ? (holder.*moment()).bytes : 0;
  return bytes;
}

MemoryBudget memory_budget(const Symptom& symptom) {
  // PyTorch rounds a request up to a segment, and the driver keeps a little of what it calls free.
  constexpr std::uint64_t slack = std::uint64_t{64} << 20U;
  MemoryBudget budget{figures_of(symptom), troubled_gpu(*symptom.process)};
  // JAX and TensorFlow fail inside their pools, and so does CuPy under a limit. The driver is not asked then.
  const bool fails_in_pool =
      budget.allocator == "JAX" || budget.allocator == "TensorFlow" || (budget.allocator == "CuPy" && budget.allowed);
  if (budget.use != nullptr && budget.use->shortage && !fails_in_pool) {
    add_shortage(*budget.use, *budget.use->shortage, budget);
    return budget;
  }
  if (budget.use != nullptr && budget.use->total_bytes > 0) budget.total = budget.use->total_bytes;
  const bool has_room =
      budget.requested && budget.free && *budget.free > slack && *budget.free - slack > *budget.requested;
  budget.is_capped =
      budget.allocator == "CuPy" ? budget.allowed.has_value() : budget.allocator == "PyTorch" && has_room;
  return budget;
}

}  // namespace cuwhy

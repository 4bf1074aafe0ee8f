// The reasons for which a program's own memory runs out. Each gives nothing unless the numbers show it.
#pragma once

#include "rules/evidence/memory_budget.hpp"
#include "rules/explanation.hpp"

namespace cuwhy {

using MemoryReason = Verdict(const Symptom&, const MemoryBudget&);

// These lie in what the program asks for and keeps.
MemoryReason request_beyond_gpu, steady_leak, request_for_most_of_gpu, job_too_large;
// These lie in how allocators and processes share the GPU.
MemoryReason allocator_cap, foreign_pool, sibling_processes, fragmentation, full_preallocated_pool;

// Warns of growth that has not yet been fatal.
Explanation growth_so_far(const MemoryUse& use);

// Gives the setting that lets PyTorch use its idle memory, or nothing if the program had it already.
std::optional<Fix> fragmentation_fix(const Symptom& symptom, const MemoryBudget& budget);

// Gives what makes this framework leave more of the GPU to others.
Fix shrinking_fix(std::string_view owner);

// Adds what was asked for and what was free.
Explanation& add_request(const Symptom& symptom, const MemoryBudget& budget, Explanation& finding);
// Adds the lines that hold the most, if they were recorded.
Explanation& add_holders(const MemoryBudget& budget, Explanation& finding);

}  // namespace cuwhy

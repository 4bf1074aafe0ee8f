// The reasons that lie in what the program asks for and keeps.
#include <fmt/format.h>

#include "base/phrase.hpp"
#include "rules/evidence/machine.hpp"
#include "rules/evidence/memory_reasons.hpp"

namespace cuwhy {
namespace {

void add_rows(const std::vector<Evidence>& rows, Explanation& finding) {
  finding.evidence.insert(finding.evidence.end(), rows.begin(), rows.end());
}

std::uint64_t gained_by(const SteadyGrowth& growth, bool (*counts)(const Holder&)) {
  std::uint64_t bytes = 0;
  for (const Holder& holder : growth.holders) bytes += counts(holder) ? holder.at_shortage.bytes : 0;
  return bytes;
}

bool gets_larger_pieces(const Holder& holder) { return holder.at_shortage.count * 2 < holder.growth.steps; }
bool is_activation(const Holder& holder) { return holder.is_tensor && holder.is_in_model; }

// Steps go unseen in a loop that runs no kernel or that looks like a model, so its leak resembles a set-up.
std::uint64_t pieces_piled_up(const MemoryUse& use, std::uint64_t held) {
  constexpr std::uint64_t many = 16;
  const auto pile = std::ranges::find_if(use.holders, [held](const Holder& holder) {
    return !holder.stack.empty() && holder.at_shortage.count >= many && holder.at_shortage.bytes > held / 2;
  });
  return pile != use.holders.end() ? pile->at_shortage.count : 0;
}

Explanation explain_growth(const SteadyGrowth& growth) {
  // A short run of steps could also be a set-up loop that was meant to keep its results.
  constexpr std::uint64_t many_steps = 32;
  const bool is_resized = gained_by(growth, gets_larger_pieces) * 2 > growth.bytes;
  Explanation finding =
      proven_if(growth.steps >= many_steps, fmt::format("memory grows by {} a step{}", byte_size(growth.bytes_a_step()),
                                                        is_resized ? "" : ", and is not given back"));
  finding.add("grew", fmt::format("by {} over {}", byte_size(growth.bytes), counted(growth.steps, "step")));
  add_rows(describe_holders(growth.holders, &Holder::at_shortage, growth.bytes, "holds"), finding);
  const auto inside_model = std::ranges::count_if(growth.holders, is_activation);
  if (is_resized) {
    finding.add("note", "these do not get more but larger, as a cache or a repeated `cat` does");
    finding.fix("put a bound on their length, or move the older part to the CPU");
  } else if (inside_model > 2 && gained_by(growth, is_activation) * 2 > growth.bytes) {
    finding.add("note", "tensors from inside the model outlive their step, as when a result is kept with its graph");
    finding.fix(
        "keep `loss.item()` or `output.detach()` and not the tensor itself, and evaluate under `torch.no_grad()`");
  } else if (gained_by(growth, [](const Holder& holder) { return holder.is_tensor; }) * 2 > growth.bytes) {
    finding.fix("drop these tensors once their step is over, or keep `tensor.detach().cpu()` in their place");
  } else {
    finding.fix("free or drop this memory once its step is over, or allocate it before the loop and use it again");
  }
  return finding;
}

}  // namespace

Explanation& add_request(const Symptom& symptom, const MemoryBudget& budget, Explanation& finding) {
  if (budget.requested.value_or(0) > 0) finding.add("needed", byte_size(*budget.requested));
  if (budget.free && budget.total) {
    finding.add("found", fmt::format("{} free of {}", byte_size(*budget.free), byte_size(*budget.total)),
                describe_device(symptom.failure.device));
  } else if (budget.total) {
    finding.add("found", fmt::format("a GPU of {}", byte_size(*budget.total)));
  }
  return finding;
}

Explanation& add_holders(const MemoryBudget& budget, Explanation& finding) {
  if (budget.use == nullptr) return finding;
  add_rows(describe_holders(budget.use->holders, budget.moment(), budget.totals().in_use(), "holds"), finding);
  if (budget.use->has_gaps) finding.add("unread", "some allocations could not be counted");
  return finding;
}

Verdict request_beyond_gpu(const Symptom& symptom, const MemoryBudget& budget) {
  // No GPU has a tebibyte.
  const std::uint64_t needed = budget.requested.value_or(0);
  if (needed <= budget.total.value_or(std::uint64_t{1} << 40U)) return {};
  Explanation finding = proven("the program asks for more memory than the GPU has");
  return add_request(symptom, budget, finding)
      .fix(needed >> 62U != 0 ? "check how the size is computed: it looks like a negative number"
                              : "check how the size is computed, or split the data into pieces");
}

Verdict request_for_most_of_gpu(const Symptom& symptom, const MemoryBudget& budget) {
  if (!budget.total || budget.requested.value_or(0) <= *budget.total / 2) return {};
  Explanation finding = proven_if(budget.shortfall() > 0, fmt::format("one request for {} would take most of the GPU",
                                                                      byte_size(*budget.requested)));
  add_request(symptom, budget, finding);
  return add_holders(budget, finding).fix("check how the size is computed, or split the data into pieces");
}

Verdict steady_leak(const Symptom& symptom, const MemoryBudget& budget) {
  if (budget.shortage == nullptr) return {};
  const SteadyGrowth growth = growth_until_shortage(*budget.use);
  const std::uint64_t in_use = budget.totals().in_use();
  // Where one holder only takes over from another, the total does not grow.
  const bool is_at_its_highest = in_use >= budget.use->peak.in_use() / 4 * 3;
  if (growth.bytes == 0 || growth.bytes < budget.shortfall() || growth.bytes < in_use / 20 || !is_at_its_highest ||
      growth.bytes < budget.idle)
    return {};
  Explanation finding = explain_growth(growth);
  add_request(symptom, budget, finding);
  if (budget.is_capped && budget.allowed) finding.add("cap", "PyTorch may use " + byte_size(*budget.allowed));
  if (finding.confidence != Confidence::Proven)
    finding.fix("if all of it is meant to stay, the job is too large for this GPU: work on it in parts");
  return finding;
}

Verdict job_too_large(const Symptom& symptom, const MemoryBudget& budget) {
  const std::uint64_t held = budget.allocated.value_or(0);
  const bool holds_most = budget.total && held > *budget.total / 2;
  std::string headline = "the program asks for more GPU memory than it can get";
  if (holds_most)
    headline = symptom.is_quoted() ? "the program has used up the GPU's memory" : "the job is too large for the GPU";
  if (holds_most && !symptom.is_quoted() && budget.shortfall() > 0)
    headline += fmt::format(", by at least {}", byte_size(budget.shortfall()));
  const bool has_gaps = budget.use != nullptr && budget.use->has_gaps;
  const std::uint64_t piled = budget.shortage != nullptr ? pieces_piled_up(*budget.use, held) : 0;
  Explanation finding = proven_if(budget.shortfall() > 0 && !has_gaps && piled == 0, headline);
  add_holders(budget, add_request(symptom, budget, finding));
  if (symptom.is_quoted() && held > 0) finding.add("holds", byte_size(held) + " in the framework's own tensors");
  if (const ManagedGpu* gpu = managed_gpu_of(symptom); gpu != nullptr && !gpu->users.empty())
    finding.add("note", "the GPU is shared with " + describe_users(*gpu), "NVML");
  finding.fix("reduce the batch, the input or the number of workers, and free what is no longer needed");
  if (piled > 0) {
    finding.add("note",
                fmt::format("one line made {} that it still holds; if they are not meant to stay, this is a leak",
                            counted(piled, "allocation")));
  }
  if (budget.shortage != nullptr && holds_most) {
    if (piled == 0)
      finding.add("note", "no growth from step to step was seen; what the job needs after this request is unknown");
    std::uint64_t activations = 0;
    for (const Holder& holder : budget.use->holders) {
      const bool is_in_call = std::ranges::count(holder.stack, "_call_impl", &Frame::function) > 0;
      activations += is_in_call && !holder.is_backward ? holder.at_shortage.bytes : 0;
    }
    if (activations > held / 2)
      finding.fix(
          "most of it was made while the model ran: evaluate under `torch.no_grad()`, keep no output with its graph, "
          "and train with `torch.autocast` or activation checkpointing");
  } else if (symptom.is_quoted()) {
    finding.add("note", "one message cannot tell a leak from a job that is too large");
    finding.fix("to see which it is, and the lines that hold the memory, run", RunCommand{"cuwhy PROGRAM"});
  }
  const std::optional<Fix> setting = fragmentation_fix(symptom, budget);
  if (setting && budget.shortfall() > 0 && budget.idle >= budget.shortfall() && budget.idle > held / 50) {
    finding.fix(fmt::format("PyTorch also has {} that it reserved and could not use, so this may be just enough",
                            byte_size(*budget.idle)),
                setting->action);
  }
  return finding;
}

Explanation growth_so_far(const MemoryUse& use) {
  const SteadyGrowth growth = growth_until_end(use);
  Explanation finding = explain_growth(growth);
  const std::uint64_t left = use.total_bytes - std::min(use.peak.in_use(), use.total_bytes);
  if (left > 0 && growth.bytes_a_step() > 0)
    finding.add("note",
                "at this rate the GPU is full within " + counted(left / growth.bytes_a_step() + 1, "more step"));
  return finding;
}

}  // namespace cuwhy

// The reasons that lie in how allocators and processes share the GPU.
#include <fmt/format.h>

#include <cstdlib>

#include "base/phrase.hpp"
#include "rules/evidence/memory_reasons.hpp"

namespace cuwhy {
namespace {

// A script often sets these itself, before it starts CUDA.
std::optional<std::string> allocator_setting(const Symptom& symptom, std::string_view name) {
  const std::optional<std::string> at_start = variable(symptom.process->init_environment, name);
  return at_start ? at_start : symptom.setting(name);
}

// Gives the variable that PyTorch's allocator read, with one of its options replaced.
SetVariable with_pytorch_option(const Symptom& symptom, std::string_view option) {
  const bool uses_new_name =
      allocator_setting(symptom, "PYTORCH_ALLOC_CONF") && !allocator_setting(symptom, "PYTORCH_CUDA_ALLOC_CONF");
  const std::string name = uses_new_name ? "PYTORCH_ALLOC_CONF" : "PYTORCH_CUDA_ALLOC_CONF";
  const std::string present = allocator_setting(symptom, name).value_or("");
  std::vector<std::string> options;
  for (const std::string_view other : split(present, ",")) {
    if (!other.empty() && trim(before(other, ":")) != before(option, ":")) options.emplace_back(other);
  }
  options.emplace_back(option);
  return {name, join(options, ",")};
}

bool has_pytorch_option(const Symptom& symptom, std::string_view option) {
  return contains(allocator_setting(symptom, with_pytorch_option(symptom, option).name).value_or(""), option);
}

Verdict recorded_foreign_pool(const Symptom& symptom, const MemoryBudget& budget) {
  for (const std::string_view owner : {"JAX", "TensorFlow", "CuPy", "RMM", "PyTorch"}) {
    // PyTorch's tensors are the program's own, and the rest of its cache is what it could give back.
    const std::uint64_t bytes = owner == "PyTorch" ? budget.totals().idle() : budget.pool_of(owner);
    if (owner == budget.allocator || bytes < budget.shortfall() || bytes <= budget.limit() / 5) continue;
    Explanation finding = proven(
        owner == "PyTorch" ? fmt::format("PyTorch's cache keeps {} that no tensor uses", byte_size(bytes))
                           : fmt::format("{} has taken {} of the GPU for its own pool", owner, byte_size(bytes)));
    add_holders(budget, add_request(symptom, budget, finding));
    const Fix fix = shrinking_fix(owner);
    const auto* change = std::get_if<SetVariable>(&fix.action);
    if (change == nullptr || lower_case(allocator_setting(symptom, change->name).value_or("")) != change->value)
      return finding.fix(fix.text, fix.action);
    finding.add("note", fmt::format("{} is set, but the pool never shrinks once it has grown", code(change->name)));
    if (owner != "JAX")
      return finding.fix("run TensorFlow's part in a process of its own, or give it a `memory_limit`");
    return finding.fix("let JAX give back what it frees, which is slower",
                       SetVariable{"XLA_PYTHON_CLIENT_ALLOCATOR", "platform"});
  }
  return {};
}

Verdict quoted_foreign_pool(const Symptom& symptom, const MemoryBudget& budget) {
  // A context with its libraries takes up to about this much.
  constexpr std::uint64_t context = std::uint64_t{2} << 30U;
  if (!budget.process || !budget.allocated || !budget.total) return {};
  const std::uint64_t foreign =
      *budget.process - std::min(*budget.allocated + budget.idle.value_or(0), *budget.process);
  if (foreign < context + budget.shortfall() || foreign < *budget.total / 4) return {};
  const double share = static_cast<double>(foreign) / static_cast<double>(*budget.total);
  const bool looks_like_jax = share > 0.73 && share < 0.83;
  Explanation finding = likely(fmt::format("another library in this process holds {}{}", byte_size(foreign),
                                           looks_like_jax ? ", which is the three quarters that JAX takes" : ""));
  add_request(symptom, budget, finding).add("note", "the message does not name the library; `cuwhy PROGRAM` does");
  for (const char* owner : {looks_like_jax ? "JAX" : "TensorFlow", looks_like_jax ? "TensorFlow" : "JAX"})
    finding.fix(fmt::format("if the program imports {}, {}", owner, shrinking_fix(owner).text),
                shrinking_fix(owner).action);
  return finding;
}

}  // namespace

Fix shrinking_fix(std::string_view owner) {
  if (owner == "JAX")
    return {"let JAX take memory only as it needs it", SetVariable{"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}};
  if (owner == "TensorFlow")
    return {"let TensorFlow take memory only as it needs it", SetVariable{"TF_FORCE_GPU_ALLOW_GROWTH", "true"}};
  if (owner == "CuPy")
    return {
        "drop the arrays that are done with, and call `cupy.get_default_memory_pool().free_all_blocks()` before this "
        "request"};
  if (owner == "RMM") return {"give `rmm.reinitialize` a smaller `initial_pool_size` and `maximum_pool_size`"};
  return {"drop the tensors that are done with, and call `torch.cuda.empty_cache()` before this request"};
}

Verdict allocator_cap(const Symptom& symptom, const MemoryBudget& budget) {
  if (!budget.is_capped) return {};
  const bool is_certain = budget.allowed || budget.shortage != nullptr;
  Explanation finding = proven_if(
      is_certain, budget.allowed ? fmt::format("{} is capped at {}", budget.allocator, byte_size(*budget.allowed))
                                 : "PyTorch refused a request for which the GPU had room");
  add_holders(budget, add_request(symptom, budget, finding));
  if (budget.allocator == "CuPy") {
    const std::optional<std::string> limit = allocator_setting(symptom, "CUPY_GPU_MEMORY_LIMIT");
    if (!limit)
      return finding.fix("raise the limit where the program calls `set_limit`, or in `CUPY_GPU_MEMORY_LIMIT`");
    return finding.add("cap", code("CUPY_GPU_MEMORY_LIMIT=" + *limit))
        .fix("lift the cap", UnsetVariable{"CUPY_GPU_MEMORY_LIMIT"});
  }
  if (has_pytorch_option(symptom, "per_process_memory_fraction")) {
    const SetVariable lifted = with_pytorch_option(symptom, "per_process_memory_fraction:1.0");
    return finding.add("cap", code(lifted.name + "=" + allocator_setting(symptom, lifted.name).value_or("")))
        .fix("lift the cap", lifted);
  }
  if (!is_certain)
    finding.add(
        "note",
        "a cap does this, and some releases do not print it; on Windows and WSL, so does a lack of host memory");
  return finding.fix(
      "raise or remove the fraction that the program or a library gives to "
      "`torch.cuda.set_per_process_memory_fraction`");
}

Verdict foreign_pool(const Symptom& symptom, const MemoryBudget& budget) {
  if (budget.is_capped) return {};
  return budget.shortage != nullptr ? recorded_foreign_pool(symptom, budget) : quoted_foreign_pool(symptom, budget);
}

Verdict sibling_processes(const Symptom& symptom, const MemoryBudget& budget) {
  if (budget.shortage == nullptr || !budget.free || !budget.total || !symptom.facts->run) return {};
  std::uint64_t their_peaks = 0;
  std::vector<std::string> siblings;
  for (const Process& process : symptom.facts->run->processes) {
    const bool had_ended = process.exit_seconds && *process.exit_seconds < budget.shortage->seconds;
    if (process.pid == symptom.process->pid || had_ended) continue;
    for (const MemoryUse& use : process.memory) {
      if (use.uuid != budget.use->uuid) continue;
      const std::uint64_t peak = use.peak.in_use() + use.peak.idle();
      their_peaks += peak;
      siblings.push_back(fmt::format("process {} with up to {}", process.pid, byte_size(peak)));
    }
  }
  const std::uint64_t own = budget.totals().in_use() + budget.totals().idle();
  const std::uint64_t theirs = std::min(their_peaks, *budget.total - std::min(*budget.free + own, *budget.total));
  if (theirs < budget.shortfall() || theirs <= *budget.total / 4) return {};
  Explanation finding =
      likely(fmt::format("other processes of this job hold about {} of the same GPU", byte_size(theirs)));
  add_holders(budget, add_request(symptom, budget, finding).add("shared", listed(siblings, 3)));
  return finding.fix(
      "give each process a GPU of its own before it allocates or loads anything, or start fewer of them");
}

std::optional<Fix> fragmentation_fix(const Symptom& symptom, const MemoryBudget& budget) {
  const bool can_expand = !budget.advises_split_size && !symptom.facts->identity.on_windows;
  const std::string_view option = can_expand ? "expandable_segments:True" : "max_split_size_mb:128";
  if (budget.allocator != "PyTorch" || has_pytorch_option(symptom, option)) return std::nullopt;
  return Fix{can_expand ? "let PyTorch's segments grow and shrink" : "keep PyTorch from splitting its large segments",
             with_pytorch_option(symptom, option)};
}

Verdict fragmentation(const Symptom& symptom, const MemoryBudget& budget) {
  // A full GPU always has some gaps: a plain leak ends with about a twentieth of it idle.
  const std::uint64_t idle = budget.idle.value_or(0);
  if (budget.allocator != "PyTorch" || !budget.total || idle < budget.shortfall() || idle < budget.limit() / 7)
    return {};
  Explanation finding = proven_if(
      budget.shortfall() > 0,
      fmt::format("PyTorch's memory is fragmented: {} is idle, but in pieces that are too small", byte_size(idle)));
  add_holders(budget, add_request(symptom, budget, finding))
      .add("note", "each piece lies in a segment that a live tensor keeps PyTorch from giving back");
  if (const std::optional<Fix> fix = fragmentation_fix(symptom, budget)) return finding.fix(fix->text, fix->action);
  return finding.fix("allocate the tensors that last before those that come and go, and pad inputs to a few sizes");
}

Verdict full_preallocated_pool(const Symptom& symptom, const MemoryBudget& budget) {
  if (budget.allocator != "JAX" && budget.allocator != "TensorFlow") return {};
  const std::uint64_t pool = budget.pool_of(budget.allocator);
  const char* name = allocator_setting(symptom, "XLA_CLIENT_MEM_FRACTION") ? "XLA_CLIENT_MEM_FRACTION"
                                                                           : "XLA_PYTHON_CLIENT_MEM_FRACTION";
  const std::optional<std::string> setting =
      budget.allocator == "JAX" ? allocator_setting(symptom, name) : std::nullopt;
  const double fraction = setting ? std::strtod(setting->c_str(), nullptr) : 0.75;
  const bool is_lowered = fraction < 0.75;
  Explanation finding = likely(is_lowered ? fmt::format("JAX is capped at {:.0f}% of the GPU", 100 * fraction)
                                          : fmt::format("{}'s own pool has no room for a request", budget.allocator));
  add_request(symptom, budget, finding);
  if (pool > 0) finding.add("pool", fmt::format("{} had taken {}", budget.allocator, byte_size(pool)));
  if (setting) finding.add("cap", code(fmt::format("{}={}", name, *setting)));
  if (budget.allocator == "JAX" && fraction < 0.9)
    finding.fix(setting ? "raise the cap" : "JAX stops at three quarters of the GPU unless it is allowed more",
                SetVariable{name, ".95"});
  if (budget.allocator == "TensorFlow" && pool > 0 && pool < symptom.process->free_bytes_at_start / 2)
    finding.fix("if the program gives TensorFlow a `memory_limit` or a `per_process_gpu_memory_fraction`, raise it");
  if (is_lowered) return finding;
  return finding.add("note", "nothing shows what is inside the pool, so a leak and a job that is too large look alike")
      .fix("if it fails in its first steps, reduce the batch or the input; if later, look for results that are kept");
}

}  // namespace cuwhy

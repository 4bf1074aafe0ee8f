#include "formats/memory_message.hpp"

#include <cstdlib>

#include "base/text.hpp"
#include "formats/log/patterns.hpp"

namespace cuwhy {
namespace {

using Size = std::optional<std::uint64_t>;

// The patterns are matched against text without any white space. @ stands for a size, which is two groups.
Pattern with_size(std::string_view pattern) {
  return Pattern(replace_all(pattern, "@", R"((\d[\d,]*(?:\.\d+)?)(bytes?|[kmgtpe]i?b|b))"));
}

std::uint64_t clamped_bytes(double bytes) { return static_cast<std::uint64_t>(std::min(bytes, 1.8e19)); }

Size size_in(const std::optional<PatternMatch>& match) {
  if (!match) return std::nullopt;
  const std::size_t unit = std::string_view("bkmgtpe").find(match->group(1).front());
  return clamped_bytes(std::strtod(replace_all(match->group(0), ",", "").c_str(), nullptr) *
                       static_cast<double>(std::uint64_t{1} << (10 * unit)));
}

Size tensorflow_tensor_size(std::string_view text) {
  static const Pattern tensor(R"(tensorwithshape\[([\d,]+)\]andtype(float|double|half|bfloat16|bool|u?int\d\d?))");
  const std::optional<PatternMatch> match = tensor.find(text);
  if (!match) return std::nullopt;
  const std::string type = match->group(1);
  double bytes = contains_any(type, {"double", "64"}) ? 8 : contains_any(type, {"half", "16"}) ? 2 : 4;
  if (contains_any(type, {"bool", "8"})) bytes = 1;
  for (const std::string_view length : split(match->groups[0], ","))
    bytes = std::min(bytes * static_cast<double>(parse_integer(length).value_or(1)), 1.8e19);
  return clamped_bytes(bytes);
}

// In a container PyTorch does not know itself in NVML's list. It is the smallest process that can hold its cache.
Size own_entry_in_list(std::string_view text, std::uint64_t reserved) {
  static const Pattern entry = with_size(R"(process\d+has@memoryinuse)");
  Size own;
  for (auto match = entry.find(text); match; match = entry.find(text, match->end)) {
    const std::uint64_t bytes = size_in(match).value_or(0);
    if (bytes >= reserved - reserved / 200 && (!own || bytes < *own)) own = bytes;
  }
  return own;
}

std::string allocator_in(std::string_view text) {
  if (contains_any(text, {"pytorch", "cudaoutofmemory.tried", "torch.outofmemory", "torch.cuda.outofmemory"}))
    return "PyTorch";
  if (contains(text, "allocatedsofar")) return "CuPy";
  if (contains_any(text, {"jax", "xlaruntimeerror"})) return "JAX";
  return contains_any(text, {"oomwhenallocating", "resourceexhaustederror"}) ? "TensorFlow" : "";
}

}  // namespace

std::optional<MemoryFigures> read_memory_message(std::string_view text) {
  static const Pattern requested = with_size("(?:toallocate(?:morethan)?|allocating|requested:)@");
  static const Pattern total = with_size("@totalcapac|totalcapaci?tyof@|devicelimit:@");
  static const Pattern free = with_size(R"(@(?:is)?free|free\(accordingtocuda\):@)");
  static const Pattern process = with_size("thisprocesshas@");
  static const Pattern allowed = with_size("@allowed|limitsetto:@");
  static const Pattern allocated =
      with_size("@(?:alreadyallocated|isallocatedbypytorch)|(?:allocatedsofar|currentlyallocated):@");
  static const Pattern idle = with_size("@isreservedbypytorch");
  static const Pattern reserved = with_size("@reservedintotal");
  static const Pattern cached = with_size("@cached");
  std::string packed = lower_case(text.substr(0, 4000));
  std::erase_if(packed, [](char letter) { return contains(" \t\r\n", {&letter, 1}); });
  const auto size = [&packed](const Pattern& pattern) { return size_in(pattern.find(packed)); };
  MemoryFigures figures{allocator_in(packed), size(requested), size(total),
                        size(free),           size(process),   size(allowed),
                        size(allocated),      size(idle),      contains(packed, "max_split_size_mb")};
  if (!figures.requested) figures.requested = tensorflow_tensor_size(packed);
  if (const Size all = size(reserved); all && figures.allocated)
    figures.idle = *all - std::min(*figures.allocated, *all);
  if (!figures.idle) figures.idle = size(cached);
  figures.advises_split_size = figures.advises_split_size || contains(packed, "alreadyallocated");
  if (!figures.process && figures.allocated)
    figures.process = own_entry_in_list(packed, *figures.allocated + figures.idle.value_or(0));
  if (figures.allocator.empty() && !figures.requested && !figures.total) return std::nullopt;
  return figures;
}

}  // namespace cuwhy

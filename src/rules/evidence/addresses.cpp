#include "rules/evidence/addresses.hpp"

#include "rules/rule.hpp"
#include "triage/attribution.hpp"

namespace cuwhy {
namespace {

bool holds(const Buffer& buffer, const BadAccess& access) {
  return buffer.address < access.address + access.precision && access.address < buffer.address + buffer.bytes;
}

// A tensor says more than the block that PyTorch cut it from.
const Buffer* holder_of(const BadAccess& access, bool is_freed) {
  const Buffer* found = nullptr;
  for (const Buffer& buffer : access.buffers) {
    if (buffer.is_freed == is_freed && holds(buffer, access) && (found == nullptr || buffer.is_tensor)) found = &buffer;
  }
  return found;
}

std::uint64_t distance_to(const Buffer& buffer, const BadAccess& access) {
  return buffer.address > access.address ? buffer.address - access.address
                                         : access.address - (buffer.address + buffer.bytes);
}

// Far from a buffer, nothing suggests that it was the one that was meant.
const Buffer* neighbour_of(const BadAccess& access) {
  const Buffer* nearest = nullptr;
  for (const Buffer& buffer : access.buffers) {
    const std::uint64_t reach =
        buffer.address > access.address ? 1U << 20U : std::max<std::uint64_t>(4 * buffer.bytes, 64U << 20U);
    if (buffer.is_freed || distance_to(buffer, access) > reach) continue;
    if (nearest == nullptr || distance_to(buffer, access) < distance_to(*nearest, access)) nearest = &buffer;
  }
  return nearest;
}

std::string name_of(const Buffer& buffer) {
  return fmt::format("a {} of {}", buffer.is_tensor ? "tensor" : "buffer", byte_size(buffer.bytes));
}

std::string amount(std::uint64_t bytes, const BadAccess& access) {
  if (access.precision == 1) return counted(bytes, "byte");
  return bytes < access.precision ? "less than " + byte_size(2 * access.precision) : "about " + byte_size(bytes);
}

}  // namespace

AddressStory explain_address(const BadAccess& access) {
  constexpr std::uint64_t lowest_mapping = 16U << 20U;
  const Buffer* buffer = holder_of(access, false);
  AddressKind kind = AddressKind::Wild;
  std::string what = access.buffers_are_complete ? "which is far from every buffer that the program allocated"
                                                 : "which is in no buffer that cuwhy saw";
  if (buffer != nullptr) {
    kind = AddressKind::Inside;
    what = fmt::format("{} into {}", amount(access.address - std::min(buffer->address, access.address), access),
                       name_of(*buffer));
  } else if (access.is_host_memory) {
    kind = AddressKind::Host;
    what = "which is host memory";
  } else if (buffer = holder_of(access, true); buffer != nullptr) {
    kind = AddressKind::Freed;
    what = fmt::format("inside {} that had been freed", name_of(*buffer));
  } else if (access.address < lowest_mapping) {
    kind = AddressKind::Null;
    what = "which is a null pointer, or a small offset from one";
  } else if (buffer = neighbour_of(access); buffer != nullptr) {
    kind = buffer->address > access.address ? AddressKind::BeforeStart : AddressKind::PastEnd;
    what = fmt::format("{} {} the nearest allocation, {}", amount(distance_to(*buffer, access), access),
                       kind == AddressKind::PastEnd ? "past the end of" : "before the start of", name_of(*buffer));
  }
  const std::string action = access.kind.empty()       ? ""
                             : access.kind == "atomic" ? "an atomic operation on "
                                                       : "a " + access.kind + " in ";
  AddressStory story{
      kind,
      {{"address",
        fmt::format("{}{}{:#x}, {}", action, access.precision > 1 ? "the page at " : "", access.address, what), ""}}};
  if (buffer == nullptr) return story;
  for (const auto& [label, stack] : {std::pair("made", &buffer->allocated), std::pair("freed", &buffer->freed)}) {
    if (std::optional<Evidence> place = locate_with_callers(label, *stack)) story.evidence.push_back(std::move(*place));
  }
  return story;
}

}  // namespace cuwhy

#include "recorder/kernel_names.hpp"

#include "recorder/hash.hpp"

namespace cuwhy::recorder {
namespace {

struct OwnerDetails {
  wire::StringId launcher;
  std::uint32_t is_of_no_runtime;
};

struct KernelCell {
  std::atomic<Word> handle;
  std::atomic<KernelName> name;
  std::atomic<Word> loader;
  std::atomic<OwnerDetails> details;
  std::atomic<Word> image;
  std::atomic<Word> address;
  std::atomic<std::uint32_t> capability;
  std::atomic<bool> was_launched;

  void fill(KernelName new_name, KernelOwner owner) {
    // A handle can be reused for another kernel, or for the same one at another address.
    was_launched.store(false, std::memory_order_relaxed);
    if (name.load(std::memory_order_relaxed).name != new_name.name) address.store(0, std::memory_order_relaxed);
    name.store(new_name, std::memory_order_relaxed);
    loader.store(owner.loader, std::memory_order_relaxed);
    details.store({owner.launcher, owner.is_of_no_runtime ? 1U : 0U}, std::memory_order_relaxed);
  }
};

constexpr std::size_t kernel_probes = 8;
constinit std::array<KernelCell, 1U << 17U> kernel_cells{};

KernelCell& kernel_cell(Word handle, std::size_t probe) {
  return kernel_cells[(mix(0, handle) + probe) % kernel_cells.size()];
}

KernelCell* find_kernel_cell(Word handle) {
  for (std::size_t probe = 0; probe < kernel_probes; ++probe) {
    KernelCell& cell = kernel_cell(handle, probe);
    const Word held = cell.handle.load(std::memory_order_relaxed);
    if (held == 0) break;
    if (held == handle) return &cell;
  }
  return nullptr;
}

}  // namespace

void remember_kernel(Word handle, KernelName name, KernelOwner owner) {
  for (std::size_t probe = 0; probe < kernel_probes; ++probe) {
    KernelCell& cell = kernel_cell(handle, probe);
    Word held = cell.handle.load(std::memory_order_relaxed);
    if (held == handle || (held == 0 && cell.handle.compare_exchange_strong(held, handle)))
      return cell.fill(name, owner);
  }
  // A crowded table forgets an old kernel, which has probably been unloaded.
  KernelCell& cell = kernel_cell(handle, 0);
  cell.fill({}, {});
  cell.handle = handle;
  cell.fill(name, owner);
}

void remember_image(Word handle, Word image) {
  if (find_kernel_cell(handle) == nullptr) remember_kernel(handle, {});
  if (KernelCell* cell = find_kernel_cell(handle)) cell->image = image;
}

Word image_of(Word handle) {
  const KernelCell* cell = find_kernel_cell(handle);
  return cell != nullptr ? cell->image.load() : 0;
}

LaunchedKernel find_launched_kernel(Word handle) {
  KernelCell* cell = find_kernel_cell(handle);
  if (cell == nullptr) return {};
  return {cell->name.load(std::memory_order_relaxed),
          !cell->was_launched.load(std::memory_order_relaxed) && !cell->was_launched.exchange(true)};
}

void remember_address(Word handle, Word address, std::uint32_t capability) {
  KernelCell* cell = find_kernel_cell(handle);
  if (cell == nullptr) return;
  cell->address = address;
  cell->capability = capability;
}

KernelCode kernel_before(Word instruction) {
  KernelCode nearest{};
  bool is_disputed = false;
  for (const KernelCell& cell : kernel_cells) {
    const Word address = cell.address.load(std::memory_order_relaxed);
    if (address == 0 || address > instruction || address < nearest.address) continue;
    const wire::StringId name = cell.name.load().name;
    // An unloaded kernel's address can be given to another.
    is_disputed = address == nearest.address && (is_disputed || name != nearest.name);
    nearest = {name, cell.capability, address, cell.image};
  }
  return is_disputed ? KernelCode{} : nearest;
}

KernelName find_kernel(Word handle) {
  const KernelCell* cell = find_kernel_cell(handle);
  return cell != nullptr ? cell->name.load(std::memory_order_relaxed) : KernelName{};
}

KernelOwner find_owner(Word handle) {
  const KernelCell* cell = find_kernel_cell(handle);
  if (cell == nullptr) return {};
  const OwnerDetails details = cell->details;
  return {cell->loader, details.launcher, details.is_of_no_runtime != 0};
}

}  // namespace cuwhy::recorder

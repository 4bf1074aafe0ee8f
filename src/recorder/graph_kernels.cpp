#include "recorder/graph_kernels.hpp"

#include <algorithm>

#include "recorder/attachment.hpp"
#include "recorder/failures.hpp"
#include "recorder/scratch.hpp"
#include "recorder/stack.hpp"
#include "wire/graph_file.hpp"

namespace cuwhy::recorder {
namespace {

// CUDA_KERNEL_NODE_PARAMS_v2. The first version ends before `kernel`.
struct KernelNodeParameters {
  Word function;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
  Word arguments;
  Word extra;
  Word kernel;
  Word context;
};

wire::StringId launching_library() {
  const ReturnAddresses stack = unwind();
  for (std::size_t index = 0; index < stack.depth; ++index) {
    const std::optional<Module> module = module_containing(stack.addresses[index]);
    if (module && !module->is_shared_runtime()) return module->intern_path();
  }
  return intern_executable();
}

// An id of 0 stands for kernels whose names are unknown or did not fit.
struct KernelSet {
  std::array<wire::StringId, 128> names{};
  std::size_t count = 0;

  void add(wire::StringId name) {
    const std::span known(names.data(), count);
    if (std::ranges::find(known, name) != known.end()) return;
    if (count < names.size()) ++count;
    names[count - 1] = count < names.size() ? name : 0;
  }
};

void add_kernels_of(Word graph, const KernelNodeReader& reader, int depth, KernelSet& kernels) {
  const DriverFunction get_nodes("cuGraphGetNodes");
  const DriverFunction get_type("cuGraphNodeGetType");
  std::size_t count = 0;
  if (depth > wire::max_graph_depth || !get_nodes(graph, Word{0}, &count)) return kernels.add(0);
  const Scratch<Word> nodes(count);
  if (count > 0 && (!nodes.exists() || !get_nodes(graph, nodes.data(), &count))) return kernels.add(0);
  for (const Word node : nodes.items()) {
    std::uint32_t type = ~0U;
    Word child = 0;
    get_type(node, &type);
    if (type == wire::kernel_node) kernels.add(reader.name_of(node));
    if (type == wire::child_node && DriverFunction("cuGraphChildGraphNodeGetGraph")(node, &child))
      add_kernels_of(child, reader, depth + 1, kernels);
    constexpr std::uint32_t conditional_node = 13;
    if (type == conditional_node) kernels.add(0);
  }
}

}  // namespace

void note_instantiated(Word executable, Word graph) {
  const SlowPath slow;
  if (executable == 0) return;
  KernelSet kernels;
  add_kernels_of(graph, KernelNodeReader(slow), 0, kernels);
  const std::string_view ids(reinterpret_cast<const char*>(kernels.names.data()),
                             kernels.count * sizeof(wire::StringId));
  remember_kernel(executable, {intern(ids, wire::Strings::kernel_name_capacity), KernelKind::Graph});
}

wire::StringId KernelNodeReader::name_of(Word node) const {
  KernelNodeParameters parameters{};
  if (!get_parameters_(node, &parameters) && !get_old_parameters_(node, &parameters)) return 0;
  const wire::StringId name = find_kernel(parameters.function).name;
  return name != 0 ? name : read(node).name;
}

[[gnu::noinline]] void note_captured_launch(Word kernel) {
  KernelOwner owner = find_owner(kernel);
  if (owner.launcher != 0 || owner.loader == 0) return;
  const SlowPath slow;
  owner.launcher = launching_library();
  const KernelName name = find_kernel(kernel);
  remember_kernel(kernel, name, owner);
  // The node will hold the function, which the runtime may never have asked for.
  Word function = 0;
  if (name.kind == KernelKind::Kernel && DriverFunction("cuKernelGetFunction")(&function, kernel))
    remember_kernel(function, {name.name, KernelKind::Function}, owner);
}

NodeKernel KernelNodeReader::read(Word node) const {
  KernelNodeParameters parameters{};
  if (!get_parameters_(node, &parameters) && !get_old_parameters_(node, &parameters)) return {};
  const Word handle = find_owner(parameters.function).loader != 0 ? parameters.function : parameters.kernel;
  const KernelOwner owner = find_owner(handle);
  NodeKernel kernel{find_kernel(handle).name, owner.launcher,   owner,
                    parameters.grid,          parameters.block, parameters.shared_bytes};
  const char* name = nullptr;
  if (kernel.name == 0 && parameters.function != 0 && get_name_(&name, parameters.function) && name != nullptr)
    kernel.name = intern(name, wire::Strings::kernel_name_capacity);
  const std::optional<Module> loader = kernel.library == 0 ? module_containing(owner.loader) : std::nullopt;
  if (loader) kernel.library = loader->intern_path();
  return kernel;
}

void note_runtime_query(Word node, Word runtime) {
  constexpr int invalid_device_function = 98;
  const SlowPath slow;
  const NodeKernel kernel = KernelNodeReader(slow).read(node);
  const std::optional<Module> owner = module_containing(kernel.owner.loader);
  if (!owner || (owner->contains(runtime) && !kernel.owner.is_of_no_runtime)) return;
  record_failure(slow, {.origin = wire::Origin::DriverCall,
                        .status = invalid_device_function,
                        .call = intern("cudaGraphKernelNodeGetParams"),
                        .subject = kernel.name,
                        .owner = kernel.library});
}

}  // namespace cuwhy::recorder

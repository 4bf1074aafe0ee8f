#include "recorder/graph_saver.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>

#include "recorder/attachment.hpp"
#include "recorder/graph_kernels.hpp"
#include "recorder/hash.hpp"
#include "recorder/scratch.hpp"
#include "wire/graph_file.hpp"

namespace cuwhy::recorder {
namespace {

// CUDA_MEMCPY3D and CUDA_MEMSET_NODE_PARAMS.
struct CopyEnd {
  std::array<Word, 4> place;
  std::uint32_t memory;
  std::array<Word, 6> storage;
};
struct CopyParameters {
  CopyEnd source;
  CopyEnd destination;
  std::array<std::uint64_t, 3> extent;
};
struct FillParameters {
  std::array<Word, 2> place;
  std::uint32_t value;
  std::uint32_t element_bytes;
  std::uint64_t width;
  std::uint64_t height;
};

class GraphWriter {
 public:
  // Without a file it only computes the hash.
  GraphWriter(const SlowPath& slow, int file) : kernels_(slow), file_(file) {}

  bool write_graph(Word graph, bool was_captured, int depth) {
    wire::GraphHeader header{getpid(), was_captured ? 1U : 0U, 0, 0};
    if (depth > wire::max_graph_depth || !get_nodes_(graph, Word{0}, &header.nodes)) return false;
    const Scratch<Word> handles(header.nodes);
    const Scratch<wire::GraphNode> nodes(header.nodes);
    if (!handles.exists() || !nodes.exists() || (header.nodes > 0 && !get_nodes_(graph, handles.data(), &header.nodes)))
      return false;
    for (std::size_t index = 0; index < header.nodes; ++index) {
      std::uint64_t count = 0;
      if (!read_dependencies(handles.data()[index], nullptr, nullptr, count)) return false;
      header.edges += count;
      nodes.data()[index] = describe(handles.data()[index]);
    }
    if (!put(std::span(&header, 1)) || !put(nodes.items()) || !write_edges(handles.items(), header.edges)) return false;
    return std::ranges::all_of(nodes.items(), [&](const wire::GraphNode& node) {
      Word child = 0;
      return node.type != wire::child_node ||
             (get_child_(node.handle, &child) && write_graph(child, was_captured, depth + 1));
    });
  }

  [[nodiscard]] std::uint64_t hash() const { return hash_; }

 private:
  // The first version refuses a programmatic dependency, and so does the second without room for its details.
  bool read_dependencies(Word node, Word* earlier, Word* details, std::uint64_t& count) const {
    return get_dependencies_(node, earlier, details, &count) || get_plain_dependencies_(node, earlier, &count);
  }

  // Node by node, because cuGraphGetEdges takes quadratic time.
  bool write_edges(std::span<const Word> nodes, std::uint64_t total) {
    const Scratch<Word> answers(2 * total);
    const Scratch<wire::GraphEdge> edges(total);
    if (!answers.exists() || !edges.exists()) return false;
    std::uint64_t done = 0;
    for (const Word node : nodes) {
      std::uint64_t count = 0;
      if (!read_dependencies(node, nullptr, nullptr, count) || count > total - done) return false;
      if (count > 0 && !read_dependencies(node, answers.data(), answers.data() + total, count)) return false;
      for (const Word from : answers.items().first(count)) edges.data()[done++] = {from, node};
    }
    return put(edges.items());
  }

  [[nodiscard]] wire::GraphNode describe(Word handle) const {
    wire::GraphNode node{.handle = handle, .type = ~0U};
    get_type_(handle, &node.type);
    if (CopyParameters copy{}; node.type == wire::copy_node && get_copy_(handle, &copy)) {
      node.bytes = copy.extent[0] * copy.extent[1] * copy.extent[2];
      node.source_memory = copy.source.memory;
      node.destination_memory = copy.destination.memory;
    }
    if (FillParameters fill{}; node.type == wire::fill_node && get_fill_(handle, &fill))
      node.bytes = fill.element_bytes * fill.width * fill.height;
    if (node.type != wire::kernel_node) return node;
    const NodeKernel kernel = kernels_.read(handle);
    node.kernel = kernel.name;
    node.library = kernel.library;
    node.shared_bytes = kernel.shared_bytes;
    node.grid = kernel.grid;
    node.block = kernel.block;
    return node;
  }

  template <typename T>
  bool put(std::span<T> items) {
    std::string_view bytes(reinterpret_cast<const char*>(items.data()), items.size_bytes());
    if constexpr (!std::is_same_v<T, wire::GraphHeader>) hash_ = mix(hash_, hash_text(bytes));
    // Passing the limit on a file's size would kill the program.
    rlimit limit{};
    written_ += bytes.size();
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || written_ > limit.rlim_cur) return false;
    while (file_ >= 0 && !bytes.empty()) {
      const ssize_t length = write(file_, bytes.data(), bytes.size());
      if (length <= 0) return false;
      bytes.remove_prefix(static_cast<std::size_t>(length));
    }
    return true;
  }

  KernelNodeReader kernels_;
  DriverFunction get_nodes_{"cuGraphGetNodes"};
  DriverFunction get_dependencies_{"cuGraphNodeGetDependencies_v2"};
  DriverFunction get_plain_dependencies_{"cuGraphNodeGetDependencies"};
  DriverFunction get_type_{"cuGraphNodeGetType"};
  DriverFunction get_copy_{"cuGraphMemcpyNodeGetParams"};
  DriverFunction get_fill_{"cuGraphMemsetNodeGetParams"};
  DriverFunction get_child_{"cuGraphChildGraphNodeGetGraph"};
  int file_;
  std::uint64_t written_ = 0;
  std::uint64_t hash_ = 0;
};

constinit std::array<std::atomic<std::uint64_t>, 1024> saved_graphs{};

}  // namespace

void save_graph(Word graph, bool was_captured) {
  const SlowPath slow;
  wire::Recording* shared = recording();
  if (shared == nullptr || shared->graph_folder[0] == '\0' || graph == 0) return;
  std::atomic<std::uint64_t>& saved = saved_graphs[mix(0, graph) % saved_graphs.size()];
  if (GraphWriter trial(slow, -1);
      !was_captured && saved != 0 && trial.write_graph(graph, false, 0) && trial.hash() == saved)
    return;

  const std::uint32_t number = shared->graphs_seen++;
  if (number >= wire::max_graphs) return;
  std::array<char, sizeof shared->graph_folder + 64> path{};
  std::snprintf(path.data(), path.size(), wire::graph_file_pattern, shared->graph_folder.data(),
                static_cast<unsigned long long>(shared->header.token), number);
  const int file = open(path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (file < 0) return;
  if (GraphWriter writer(slow, file); writer.write_graph(graph, was_captured, 0)) saved = writer.hash();
  close(file);
}

}  // namespace cuwhy::recorder

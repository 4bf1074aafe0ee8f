// Reads and changes a CUDA graph's kernel nodes, whichever library or copy of the runtime made them.
// It takes the runtime's handles or the driver's, owns none of them, and throws cuwhy::GraphError.
#pragma once

#include <unordered_map>

#include "detail/kernel.hpp"
#include "detail/node_order.hpp"

namespace cuwhy {

// The values match CUgraphNodeType. A newer driver can return values that are not listed here.
enum class NodeKind {
  Kernel,
  Copy,
  Fill,
  HostFunction,
  ChildGraph,
  Empty,
  WaitForEvent,
  RecordEvent,
  SignalSemaphore,
  WaitForSemaphore,
  Allocate,
  Free,
  MemoryOperations,
  Conditional,
};

struct Node {
  CUgraphNode_st* handle;
  NodeKind kind;
};

// Both ends of an edge are indices into Graph::nodes.
struct Edge {
  std::size_t from;
  std::size_t to;
};

// A snapshot of a graph's nodes and edges, taken at construction.
class Graph {
 public:
  explicit Graph(CUgraph_st* graph) {
    const detail::GraphCalls& calls = detail::graph_calls();
    std::size_t count = 0;
    detail::must(calls.get_nodes, graph, nullptr, &count);
    std::vector<CUgraphNode_st*> handles(count);
    if (count > 0) detail::must(calls.get_nodes, graph, handles.data(), &count);
    for (CUgraphNode_st* handle : handles)
      detail::must(calls.get_type, handle, &nodes_.emplace_back(Node{handle, {}}).kind);
    read_edges();
    if (!detail::sort_nodes(nodes_, edges_)) throw GraphError("the graph has a cycle");
  }

  // Returns the graph inside a node of kind ChildGraph.
  static Graph inside(const Node& node) {
    CUgraph_st* child = nullptr;
    detail::must(detail::graph_calls().get_child, node.handle, &child);
    return Graph(child);
  }

  // Each node comes after all the nodes that it depends on, and otherwise in the driver's order.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  // The edges are sorted by `from`, then by `to`.
  [[nodiscard]] const std::vector<Edge>& edges() const { return edges_; }

  // Returns the kernels in node order. Kernels inside child graphs are left out.
  [[nodiscard]] std::vector<Kernel> kernels() const {
    std::vector<Kernel> found;
    for (const Node& node : nodes_) {
      if (node.kind == NodeKind::Kernel) found.emplace_back(node.handle);
    }
    return found;
  }

 private:
  // Edges are read node by node, because cuGraphGetEdges takes quadratic time.
  void read_edges() {
    const detail::GraphCalls& calls = detail::graph_calls();
    std::unordered_map<CUgraphNode_st*, std::size_t> indices(nodes_.size());
    for (std::size_t index = 0; index < nodes_.size(); ++index) indices[nodes_[index].handle] = index;
    std::vector<CUgraphNode_st*> earlier;
    std::vector<std::uint64_t> details;  // the driver refuses a programmatic dependency without room for edge data
    for (std::size_t to = 0; to < nodes_.size(); ++to) {
      std::size_t count = 0;
      const auto ask = [&](CUgraphNode_st** into, std::uint64_t* details_into) {
        if (calls.get_dependencies.exists())
          return detail::must(calls.get_dependencies, nodes_[to].handle, into, details_into, &count);
        return detail::must(calls.get_plain_dependencies, nodes_[to].handle, into, &count);
      };
      ask(nullptr, nullptr);
      earlier.resize(count);
      details.resize(count);
      if (count > 0) ask(earlier.data(), details.data());
      for (CUgraphNode_st* from : earlier) edges_.push_back({indices.at(from), to});
    }
  }

  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
};

}  // namespace cuwhy

#pragma once

#include "facts/graph.hpp"

namespace cuwhy {

// Renders every node and edge, without folding.
std::string render_graph_json(const RecordedGraph& recorded);

struct GraphPicture {
  std::string dot;
  std::size_t boxes = 0;
};

// Renders the graph for Graphviz, with repeated chains folded.
GraphPicture render_graph_dot(const Graph& graph);

}  // namespace cuwhy

// Shortens a graph for a picture: where a chain repeats itself, one round stands for all.
#pragma once

#include "facts/graph.hpp"

namespace cuwhy {

// An unbranched chain of nodes, which runs `steps` in order `repeats` times.
struct Stretch {
  std::vector<std::size_t> steps;
  std::size_t repeats = 1;
};

struct FoldedGraph {
  std::vector<Stretch> stretches;
  std::vector<std::array<std::size_t, 2>> edges;  // between stretches
};

FoldedGraph fold_chains(const Graph& graph);

}  // namespace cuwhy

#include "report/graph_folding.hpp"

#include <algorithm>
#include <span>

namespace cuwhy {
namespace {

// A repeated round may have this many nodes, which is enough for one layer of a large model.
constexpr std::size_t longest_round = 256;
constexpr std::size_t fewest_repeats = 3;

// The repetition at the start that saves the most nodes, or else the first node alone.
Stretch leading_stretch(std::span<const std::size_t> steps) {
  std::size_t best_length = 1;
  std::size_t best_repeats = 1;
  for (std::size_t length = 1; length <= std::min(longest_round, steps.size() / fewest_repeats); ++length) {
    const std::span<const std::size_t> later = steps.subspan(length);
    const auto matched = static_cast<std::size_t>(std::ranges::mismatch(later, steps).in1 - later.begin());
    const std::size_t repeats = 1 + matched / length;
    if (repeats < fewest_repeats || length * (repeats - 1) <= best_length * (best_repeats - 1)) continue;
    best_length = length;
    best_repeats = repeats;
  }
  return {{steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(best_length)}, best_repeats};
}

}  // namespace

FoldedGraph fold_chains(const Graph& graph) {
  const std::size_t none = graph.nodes.size();
  std::vector<std::size_t> ways_in(none);
  std::vector<std::size_t> ways_out(none);
  for (const auto& [from, to] : graph.edges) {
    ++ways_out[from];
    ++ways_in[to];
  }
  std::vector<std::size_t> next(none, none);
  for (const auto& [from, to] : graph.edges) {
    if (ways_out[from] == 1 && ways_in[to] == 1) next[from] = to;
  }

  FoldedGraph folded;
  std::vector<std::size_t> stretch_of(none, none);
  for (std::size_t first = 0; first < none; ++first) {
    if (stretch_of[first] != none) continue;
    std::vector<std::size_t> steps;
    for (std::size_t node = first; node != none; node = next[node]) steps.push_back(graph.nodes[node]);
    for (std::size_t node = first, done = 0; node != none;) {
      const Stretch& stretch = folded.stretches.emplace_back(leading_stretch(std::span(steps).subspan(done)));
      for (const std::size_t end = done + stretch.steps.size() * stretch.repeats; done < end; ++done, node = next[node])
        stretch_of[node] = folded.stretches.size() - 1;
    }
  }
  for (const auto& [from, to] : graph.edges) {
    if (stretch_of[from] != stretch_of[to]) folded.edges.push_back({stretch_of[from], stretch_of[to]});
  }
  return folded;
}

}  // namespace cuwhy

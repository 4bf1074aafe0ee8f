#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

namespace cuwhy::detail {

// Sorts the nodes topologically, and otherwise keeps their order. Each edge is a pair of node indices; the edges are
// renumbered and sorted. Returns false if the edges form a cycle.
template <typename Node, typename Edge>
bool sort_nodes(std::vector<Node>& nodes, std::vector<Edge>& edges) {
  const std::size_t count = nodes.size();
  std::vector<std::vector<std::size_t>> successors(count);
  std::vector<std::size_t> waiting_for(count);
  for (const auto& [from, to] : edges) {
    successors[from].push_back(to);
    ++waiting_for[to];
  }
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t node = 0; node < count; ++node) {
    if (waiting_for[node] == 0) ready.push(node);
  }
  std::vector<std::size_t> order;
  std::vector<std::size_t> places(count);
  while (!ready.empty()) {
    places[ready.top()] = order.size();
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t next : successors[order.back()]) {
      if (--waiting_for[next] == 0) ready.push(next);
    }
  }
  const std::vector<Node> unsorted = nodes;
  edges.clear();
  for (const std::size_t node : order) {
    nodes[places[node]] = unsorted[node];
    for (std::size_t& next : successors[node]) next = places[next];
    std::sort(successors[node].begin(), successors[node].end());
    for (const std::size_t next : successors[node]) edges.push_back({places[node], next});
  }
  return order.size() == count;
}

}  // namespace cuwhy::detail

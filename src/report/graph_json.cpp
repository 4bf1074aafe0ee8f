#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "facts/json.hpp"
#include "report/graph.hpp"

namespace cuwhy {
namespace {

// Writes the JSON as text, one line per node, because a tree of JSON values would take a kilobyte per node.
std::string graph_members(const Graph& graph) {
  std::vector<std::string> steps;
  for (const GraphStep& step : graph.steps) {
    Json fields{{"kind", step.kind}};
    if (step.kind == "kernel") {
      fields.update({{"kernel", step.kernel},
                     {"library", step.library},
                     {"grid", step.grid},
                     {"block", step.block},
                     {"shared_bytes", step.shared_bytes}});
    }
    if (step.kind == "copy") fields.update({{"source", step.source}, {"destination", step.destination}});
    if (step.kind == "copy" || step.kind == "fill") fields["bytes"] = step.bytes;
    const std::string object = print_json(fields, -1);
    steps.push_back(object.substr(1, object.size() - 2));
    if (step.kind == "child") steps.back() += ",\"graph\":{" + graph_members(graph.children.at(step.child)) + "}";
  }
  std::string text = "\"nodes\":[";
  for (std::size_t id = 0; id < graph.nodes.size(); ++id)
    text += fmt::format("{}\n{{\"id\":{},{}}}", id > 0 ? "," : "", id, steps[graph.nodes[id]]);
  text += "],\n\"edges\":[";
  for (const auto& [from, to] : graph.edges) text += fmt::format("[{},{}],", from, to);
  if (!graph.edges.empty()) text.pop_back();
  return text + "]";
}

}  // namespace

std::string render_graph_json(const RecordedGraph& recorded) {
  return fmt::format("{{\"graph_schema\":1,\"pid\":{},\"origin\":\"{}\",{}}}\n", recorded.pid,
                     recorded.was_captured ? "captured" : "instantiated", graph_members(recorded.graph));
}

}  // namespace cuwhy

#include "cli/graphs.hpp"

#include <fmt/format.h>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "report/graph.hpp"
#include "wire/graph_file.hpp"

namespace cuwhy {
namespace {

// Graphviz takes far more than linear time.
constexpr std::size_t most_boxes = 2000;
constexpr double drawing_seconds = 60;

// Gives the number drawn.
std::size_t draw_pictures(const Host& host, const std::string& graphviz, const std::vector<std::string>& stems) {
  const double end = monotonic_seconds() + drawing_seconds;
  std::size_t drawn = 0;
  for (const std::string& stem : stems) {
    if (monotonic_seconds() > end) break;
    const ChildRequest request{
        {graphviz, "-Tsvg", host.real_path(stem + ".dot").value_or("")}, host.environment(), std::chrono::seconds(20)};
    const std::string picture = host.run_children({request}).front().text;
    if (trim(picture).ends_with("</svg>") && write_file_atomically(stem + ".svg", picture)) ++drawn;
  }
  return drawn;
}

}  // namespace

void save_graphs(const Host& host, const Recording& recording, const std::string& folder, bool quiet) {
  const std::uint32_t seen = recording.graphs_seen();
  std::size_t saved = 0;
  std::vector<std::string> drawable;
  for (std::uint32_t number = 0; number < std::min(seen, wire::max_graphs); ++number) {
    const Result<RecordedGraph> recorded = recording.take_graph(number);
    const std::string stem = join_path(folder, fmt::format("graph-{}-{}", recorded ? recorded->pid : 0, number + 1));
    const GraphPicture picture = recorded ? render_graph_dot(recorded->graph) : GraphPicture{};
    Result<Done> written =
        recorded ? write_file_atomically(stem + ".json", render_graph_json(*recorded)) : recorded.error();
    if (written) written = write_file_atomically(stem + ".dot", picture.dot);
    if (!written) print_message(fmt::format("graph {} was not saved: {}", number + 1, written.error().message));
    if (written) ++saved;
    if (written && picture.boxes <= most_boxes) drawable.push_back(stem);
  }
  const std::string graphviz = find_program("dot");
  const std::size_t undrawn = saved - (graphviz.empty() ? 0 : draw_pictures(host, graphviz, drawable));
  std::string message = seen == 0 ? "the program captured and instantiated no graph"
                                  : fmt::format("saved {} in {}", counted(saved, "graph"), folder);
  if (seen > wire::max_graphs) message += fmt::format(", the first of {}", seen);
  if (undrawn > 0)
    message += graphviz.empty() ? "; install Graphviz to get SVG too"
                                : fmt::format("; {} took too long to draw, and got no SVG", undrawn);
  if (!quiet) print_message(message);
}

}  // namespace cuwhy

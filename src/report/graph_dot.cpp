#include <fmt/format.h>

#include <utility>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "base/text.hpp"
#include "report/graph.hpp"
#include "report/graph_folding.hpp"
#include "report/printable.hpp"

namespace cuwhy {
namespace {

// Escapes text for a label. The ampersand is escaped too, because Graphviz reads HTML entities in any label.
std::string dot_text(std::string_view text) {
  return replace_all(replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\""), "&", "&amp;");
}

std::string wrapped_name(const std::string& name) {
  constexpr std::size_t width = 36;
  std::string text;
  std::size_t start = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at - start < width || name.size() - at < 8 || name[at + 1] == ':' || !contains("<,_: ", {&name[at], 1}))
      continue;
    text += dot_text(name.substr(start, at + 1 - start)) + "\\n";
    start = at + 1;
  }
  return text + dot_text(name.substr(start));
}

std::string extent_text(const std::array<std::uint32_t, 3>& size) {
  if (size[2] != 1) return fmt::format("{}×{}×{}", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("{}×{}", size[0], size[1]) : std::to_string(size[0]);
}

std::string step_label(const GraphStep& step) {
  if (step.kind == "fill") return "fill " + byte_size(step.bytes);
  if (step.kind == "copy") {
    const bool is_directed = step.source != "unified" || step.destination != "unified";
    return "copy " + byte_size(step.bytes) +
           (is_directed ? fmt::format("\\n{} to {}", step.source, step.destination) : "");
  }
  if (step.kind != "kernel") return step.kind;
  return fmt::format("{}\\ngrid {}, block {}{}",
                     step.kernel.empty() ? "a kernel" : wrapped_name(short_function_name(step.kernel)),
                     extent_text(step.grid), extent_text(step.block),
                     step.shared_bytes > 0 ? ", " + byte_size(step.shared_bytes) + " shared" : "");
}

class DotWriter {
 public:
  GraphPicture write(const Graph& graph) && {
    text_ =
        "digraph {\ngraph [fontname=Helvetica, fontsize=11, ranksep=0.25, labeljust=l];\n"
        "node [fontname=Helvetica, fontsize=10, shape=box, style=\"filled,rounded\"];\n";
    add_graph(graph);
    if (!libraries_.empty()) text_ += "subgraph cluster_key {\nlabel=\"kernels of\"; color=gray;\n";
    for (std::size_t index = 0; index < libraries_.size(); ++index) {
      const std::size_t box = add_box(dot_text(file_name(libraries_[index])), colour_of(libraries_[index]));
      if (index > 0) text_ += fmt::format("n{} -> n{} [style=invis];\n", box - 1, box);
    }
    return {text_ + (libraries_.empty() ? "}\n" : "}\n}\n"), boxes_};
  }

 private:
  // Arrows into a part of the picture arrive at box `first`, and arrows out of it leave from box `last`.
  struct Ends {
    std::size_t first;
    std::size_t last;
  };

  const char* colour_of(const std::string& library) {
    constexpr std::array colours{"#bfdcf5", "#fcd9a8", "#c4e8bc", "#e3cdf0",
                                 "#f8c6c6", "#f5f0ae", "#b8e8e3", "#e0cfc0"};
    if (library.empty()) return "#eeeeee";
    add_once(libraries_, library);
    return colours.at(static_cast<std::size_t>(std::ranges::find(libraries_, library) - libraries_.begin()) %
                      colours.size());
  }

  std::size_t add_box(const std::string& label, const char* colour, const char* shape = "box") {
    text_ += fmt::format("n{} [label=\"{}\", fillcolor=\"{}\", shape={}];\n", boxes_, label, colour, shape);
    return boxes_++;
  }

  void add_arrow(std::size_t from, std::size_t to) { text_ += fmt::format("n{} -> n{};\n", from, to); }

  void open_frame(const std::string& label, const char* style) {
    text_ += fmt::format("subgraph cluster_{} {{\nlabel=\"{}\"; style={};\n", frames_++, label, style);
  }

  std::size_t add_point() {
    text_ += fmt::format("n{} [shape=point];\n", boxes_);
    return boxes_++;
  }

  Ends add_child(const Graph& child) {
    open_frame("child graph", "solid");
    const Ends ends{add_point(), add_point()};
    const auto [entries, exits] = add_graph(child);
    for (const std::size_t entry : entries) add_arrow(ends.first, entry);
    for (const std::size_t exit : exits) add_arrow(exit, ends.last);
    if (entries.empty()) add_arrow(ends.first, ends.last);
    text_ += "}\n";
    return ends;
  }

  Ends add_step(const Graph& graph, const GraphStep& step) {
    if (step.kind == "child") return add_child(graph.children.at(step.child));
    const std::size_t box =
        add_box(step_label(step), colour_of(step.library), step.kind == "kernel" ? "box" : "ellipse");
    return {box, box};
  }

  Ends add_stretch(const Graph& graph, const Stretch& stretch) {
    if (stretch.repeats > 1) open_frame(counted(stretch.repeats, "time"), "dashed");
    Ends ends = add_step(graph, graph.steps[stretch.steps.front()]);
    for (std::size_t index = 1; index < stretch.steps.size(); ++index) {
      const Ends step = add_step(graph, graph.steps[stretch.steps[index]]);
      add_arrow(std::exchange(ends.last, step.last), step.first);
    }
    if (stretch.repeats > 1) text_ += "}\n";
    return ends;
  }

  // Draws the graph. Returns the boxes without an incoming arrow, then the boxes without an outgoing arrow.
  std::array<std::vector<std::size_t>, 2> add_graph(const Graph& graph) {
    const FoldedGraph folded = fold_chains(graph);
    std::vector<Ends> ends;
    for (const Stretch& stretch : folded.stretches) ends.push_back(add_stretch(graph, stretch));
    std::vector<std::array<bool, 2>> is_joined(ends.size());
    for (const auto& [from, to] : folded.edges) {
      add_arrow(ends[from].last, ends[to].first);
      is_joined[to][0] = is_joined[from][1] = true;
    }
    std::array<std::vector<std::size_t>, 2> loose;
    for (std::size_t index = 0; index < ends.size(); ++index) {
      if (!is_joined[index][0]) loose[0].push_back(ends[index].first);
      if (!is_joined[index][1]) loose[1].push_back(ends[index].last);
    }
    return loose;
  }

  std::string text_;
  std::size_t boxes_ = 0;
  std::size_t frames_ = 0;
  std::vector<std::string> libraries_;
};

}  // namespace

GraphPicture render_graph_dot(const Graph& graph) { return DotWriter().write(graph); }

}  // namespace cuwhy

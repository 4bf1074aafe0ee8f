#include "report/catalogue.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "facts/json.hpp"

namespace cuwhy {

std::string render_cause_list(std::span<const CausePage> pages, Layout layout) {
  std::size_t column = 0;
  for (const CausePage& page : pages) column = std::max(column, id_of(page.cause).size() + 2);
  std::string text;
  for (const CausePage& page : pages) {
    Paragraph paragraph(layout, layout.width > 0 && layout.width < 70 ? 4 : column);
    text +=
        paragraph.verbatim(fmt::format("{:<{}}", id_of(page.cause), column), Ink::Bold).words(page.summary).finish();
  }
  return text;
}

std::string render_cause(const CausePage& page, Layout layout) {
  layout.width = layout.width == 0 ? 100 : std::min<std::size_t>(layout.width, 100);
  std::string text =
      Paragraph(layout, 2).verbatim(id_of(page.cause), Ink::Bold).words(fmt::format(": {}", page.summary)).finish();
  text += "\n" + Paragraph(layout, 0).words(page.explanation).finish();
  text += "\n" + Paragraph(layout, 0).verbatim("Fix: ", Ink::Green).words(page.remedy).finish();
  if (!page.check.empty())
    text += "\n" + Paragraph(layout, 0).verbatim("Check: ", Ink::Cyan).verbatim(page.check).finish();
  return text;
}

std::string render_causes_json(std::span<const CausePage> pages) {
  Json causes = Json::array();
  for (const CausePage& page : pages) {
    causes.push_back({{"id", id_of(page.cause)},
                      {"summary", page.summary},
                      {"explanation", page.explanation},
                      {"fix", page.remedy},
                      {"check", page.check}});
  }
  return print_json({{"schema", 1}, {"causes", causes}}, 1) + "\n";
}

std::string render_causes_markdown(std::span<const CausePage> pages) {
  std::string text;
  if (pages.size() > 1) {
    text =
        "# Causes\n\n`cuwhy causes --markdown` writes this page from the rules; `make docs` refreshes it.\n\n| Id | "
        "Cause |\n|---|---|\n";
    for (const CausePage& page : pages) text += fmt::format("| [{0}](#{0}) | {1} |\n", id_of(page.cause), page.summary);
  }
  for (const CausePage& page : pages) {
    text += fmt::format("{}## {}\n\n{}\n\n**Fix.** {}\n", text.empty() ? "" : "\n", id_of(page.cause), page.explanation,
                        page.remedy);
    if (!page.check.empty()) text += fmt::format("\n**Check.** `{}`\n", page.check);
  }
  return text;
}

}  // namespace cuwhy

#include "report/html.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "finding/shell_wording.hpp"
#include "report/file_table.hpp"
#include "report/page/assets.hpp"
#include "report/page/figures.hpp"
#include "report/page/markup.hpp"

namespace cuwhy {
namespace {

std::string page_row(const Evidence& row, const std::string& more = {}) {
  const std::string source = row.source.empty() ? "" : " <span class=\"dim\">(" + escaped(row.source) + ")</span>";
  return fmt::format("<dt{}>{}</dt><dd>{}{}{}</dd>\n", row.label == "help" ? " class=\"help\"" : "", escaped(row.label),
                     escaped_prose(row.text), source, more);
}

std::string page_rows(const std::vector<Evidence>& rows) {
  std::string html;
  for (const Evidence& row : rows) html += page_row(row);
  return html;
}

std::string preformatted(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) lines.push_back(escaped(line));
  return text.empty() ? "" : "<pre>" + join(lines, "\n") + "</pre>";
}

std::string page_finding(const Finding& finding, Shell shell) {
  std::string rows = page_rows(finding.evidence);
  for (const Fix& fix : finding.fixes) {
    const auto [advice, command] = word_fix(fix, shell);
    rows +=
        fix.tried == Tried::Failed
            ? page_row({"tried", fix.text})
            : page_row({"help", advice, fix.tried == Tried::Worked ? "tried: it worked" : ""}, preformatted(command));
  }
  const bool is_graded = finding.severity != Severity::Note && finding.cause != Cause::Unexplained;
  return fmt::format(
      "<article class=\"{0}\"><p class=\"kind\">{0} &middot; {1}{2}</p><h2>{3}</h2>\n<dl>{4}</dl></article>\n",
      name_of(finding.severity), id_of(finding.cause),
      is_graded ? fmt::format(" &middot; {}", name_of(finding.confidence)) : "", escaped_prose(finding.headline), rows);
}

}  // namespace

std::string render_html(const Diagnosis& diagnosis, const Pictures& pictures) {
  std::string body;
  for (const Finding& finding : diagnosis.findings) body += page_finding(finding, diagnosis.shell);
  if (!diagnosis.overview.empty()) body += "<dl>" + page_rows(diagnosis.overview) + "</dl>\n";
  body += preformatted(render_file_table(diagnosis.files, {.colour = false, .width = 110}));
  const std::string figures = render_figures(pictures);
  const std::string scripts = contains(figures, "<canvas") ? fmt::format("<script>{}</script>\n<script>{}</script>\n",
                                                                         chart_library, page_script)
                                                           : "";
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>cuwhy: {}</title>
<style>{}</style>
<main>
<h1><b>cuwhy</b> {}</h1>
{}{}<footer class="dim">Made by cuwhy {}</footer>
</main>
{}</html>
)",
                     escaped(replace_all(diagnosis.summary, "`", "")), page_style, escaped_prose(diagnosis.summary),
                     body, figures, CUWHY_VERSION, scripts);
}

}  // namespace cuwhy

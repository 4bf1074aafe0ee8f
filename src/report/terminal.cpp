#include "report/terminal.hpp"

#include <fmt/format.h>

#include <array>

#include "finding/shell_wording.hpp"
#include "report/file_table.hpp"

namespace cuwhy {
namespace {

constexpr std::size_t text_column = 11;

std::string row(Layout layout, const Evidence& evidence, Ink label_ink = Ink::Dim) {
  // In a narrow window the label's column would take most of each line.
  Paragraph paragraph(layout, layout.width > 0 && layout.width < 60 ? 4 : text_column);
  paragraph.verbatim(fmt::format("  {:<{}} ", evidence.label, text_column - 3), label_ink).words(evidence.text);
  if (!evidence.source.empty()) paragraph.words(fmt::format(" ({})", evidence.source), Ink::Dim);
  return paragraph.finish();
}

Paragraph& add_heading(Paragraph& paragraph, const Finding& finding) {
  constexpr std::array inks{Ink::Red, Ink::Yellow, Ink::Cyan};
  const bool is_note = finding.severity == Severity::Note;
  const bool hedged = finding.confidence != Confidence::Proven && !is_note && finding.cause != Cause::Unexplained;
  return paragraph
      .words(fmt::format("{}[{}]", name_of(finding.severity), id_of(finding.cause)),
             inks.at(static_cast<std::size_t>(finding.severity)))
      .words(hedged ? fmt::format(" ({}):", name_of(finding.confidence)) : ":")
      .words(" " + finding.headline, is_note ? Ink::Plain : Ink::Bold);
}

std::string render_finding(const Finding& finding, Shell shell, Layout layout, bool headline_only) {
  Paragraph heading(layout, 2);
  std::string text = add_heading(heading, finding).finish();
  if (headline_only) return text;
  for (const Evidence& evidence : finding.evidence) text += row(layout, evidence);
  for (const Fix& fix : finding.fixes) {
    if (fix.tried == Tried::Failed) {
      text += row(layout, {"tried", fix.text, ""});
      continue;
    }
    const auto [advice, command] = word_fix(fix, shell);
    text += row(layout, {"help", advice, fix.tried == Tried::No ? "" : fmt::format("tried: it {}", name_of(fix.tried))},
                Ink::Green);
    // A command is never wrapped, so that it can be pasted.
    if (!command.empty())
      text += Paragraph(layout, 0).verbatim(std::string(text_column + 2, ' ')).verbatim(command, Ink::Bold).finish();
  }
  return text;
}

}  // namespace

std::string render_terminal(const Diagnosis& diagnosis, Layout layout, bool brief) {
  const bool quiet = brief && !diagnosis.has_problem();
  Paragraph summary(quiet ? Layout{layout.colour, 0} : layout, 2);
  summary.verbatim("cuwhy: ", Ink::Bold).words(diagnosis.summary);
  if (quiet && diagnosis.findings.size() == 1 && diagnosis.overview.empty())
    return add_heading(summary.words("; "), diagnosis.findings.front()).finish();

  std::string text = summary.finish();
  for (const Evidence& evidence : diagnosis.overview) text += row(layout, evidence);
  if (const std::string table = render_file_table(diagnosis.files, layout); !table.empty()) text += "\n" + table;
  for (const Finding& finding : diagnosis.findings) {
    text += (quiet ? "" : "\n") +
            render_finding(finding, diagnosis.shell, layout, brief && finding.severity == Severity::Note);
  }
  return text;
}

}  // namespace cuwhy

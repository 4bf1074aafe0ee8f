#include "report/markdown.hpp"

#include <fmt/format.h>

#include "base/phrase.hpp"
#include "base/text.hpp"
#include "finding/shell_wording.hpp"
#include "report/masking.hpp"
#include "report/terminal.hpp"

namespace cuwhy {
namespace {

// What a helper on a forum asks for first.
void add_set_up(const Facts& facts, std::vector<Evidence>& rows) {
  const Machine& machine = facts.machine;
  if (!facts.run) return;
  if (!machine.kernel_release.empty())
    rows.push_back({"system", fmt::format("{}, Linux {}", machine.system, machine.kernel_release), ""});
  if (machine.module.known()) rows.push_back({"driver", machine.module->version, ""});
  for (const ManagedGpu& gpu : machine.nvml.value_or({}).gpus) rows.push_back({"GPU", gpu.name, ""});
  for (const auto& [name, value] : facts.run->environment)
    rows.push_back({"setting", fmt::format("{}={}", name, shell_word(value)), ""});
}

void mask_diagnosis(Diagnosis& diagnosis, const Identity& identity) {
  const auto mask = [&identity](std::string& text) { text = mask_private_text(std::move(text), identity); };
  const auto mask_rows = [&mask](std::vector<Evidence>& rows) {
    for (Evidence& row : rows) {
      mask(row.text);
      mask(row.source);
    }
  };
  mask(diagnosis.summary);
  mask_rows(diagnosis.overview);
  for (FileVerdicts& file : diagnosis.files) mask(file.short_name);
  for (Finding& finding : diagnosis.findings) {
    mask(finding.headline);
    mask_rows(finding.evidence);
    for (Fix& fix : finding.fixes) {
      // The command is masked once it is worded, so that quoting cannot hide a name.
      WordedFix worded = word_fix(fix, diagnosis.shell);
      mask(worded.text);
      mask(worded.command);
      fix = {worded.text, {}, fix.tried, worded.command};
    }
  }
}

}  // namespace

std::string render_markdown(Diagnosis diagnosis, const Facts& facts) {
  add_set_up(facts, diagnosis.overview);
  mask_diagnosis(diagnosis, facts.identity);
  // Inside a fence that it cannot close, no path or log line can turn into markup, a link or a mention.
  const std::string body = render_terminal(diagnosis, {.colour = false, .width = 110}, false);
  std::string fence = "```";
  while (contains(body, fence)) fence += '`';

  return fmt::format("### cuwhy {} report{}\n\n{}text\n{}{}\n", CUWHY_VERSION,
                     diagnosis.has_problem() ? ": " + code(id_of(diagnosis.findings.front().cause)) : "", fence, body,
                     fence);
}

}  // namespace cuwhy

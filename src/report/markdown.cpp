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

std::vector<Identity> identities_in(const Facts& facts) {
  std::vector<Identity> identities{facts.identity};
  if (!facts.series) return identities;
  identities.insert(identities.end(), facts.series->makers.begin(), facts.series->makers.end());
  // An older comparison names its hosts only here.
  for (const Property& property : facts.series->properties) {
    if (property.group == "the host") identities.push_back({.host = std::string(after(property.text, " is "))});
  }
  return identities;
}

void mask_diagnosis(Diagnosis& diagnosis, const std::vector<Identity>& identities) {
  const auto mask = [&identities](std::string& text) { text = mask_private_text(std::move(text), identities); };
  const auto mask_rows = [&mask](std::vector<Evidence>& rows) {
    for (Evidence& row : rows) {
      if (contains(row.source, "line ")) row.text = mask_quoted_values(row.text);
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
      fix.proven_command.clear();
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
  mask_diagnosis(diagnosis, identities_in(facts));
  // Inside a fence that it cannot close, no path or log line can turn into markup, a link or a mention.
  const std::string body = render_terminal(diagnosis, {.colour = false, .width = 110}, false);
  std::string fence = "```";
  while (contains(body, fence)) fence += '`';

  return fmt::format("### cuwhy {} report{}\n\n{}text\n{}{}\n", CUWHY_VERSION,
                     diagnosis.has_problem() ? ": " + code(id_of(diagnosis.findings.front().cause)) : "", fence, body,
                     fence);
}

}  // namespace cuwhy

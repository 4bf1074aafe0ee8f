#include "cli/rank_output.hpp"

#include <fmt/format.h>

#include "base/phrase.hpp"

namespace cuwhy {

bool should_print_for_job(const Facts& facts, std::optional<FolderReport>& report, Diagnosis& diagnosis) {
  const std::optional<int> rank = facts.identity.rank;
  if (!rank) return true;
  std::string news;
  if (facts.run && facts.run->failed() && !facts.run->was_terminated()) news = "failed";
  const bool is_running = facts.run && !facts.run->exit_code;
  if (diagnosis.has_problem() || (is_running && !diagnosis.findings.empty()))
    news = id_of(diagnosis.findings.front().cause);
  // A wait is printed once while it lasts, and once more when the program has ended.
  if (!news.empty() && is_running) news += " so far";
  if (news.empty() && (*rank != 0 || (facts.run && facts.run->failed()))) return false;
  if (!news.empty() && report && !report->is_first_with(news)) return false;
  diagnosis.summary = fmt::format("rank {} on {}: {}", *rank, facts.identity.host, diagnosis.summary);
  if (report) diagnosis.summary += fmt::format("; `cuwhy compare {}` covers all ranks", shell_word(report->folder()));
  return true;
}

}  // namespace cuwhy

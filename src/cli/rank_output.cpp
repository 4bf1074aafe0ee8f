#include "cli/rank_output.hpp"

#include <fmt/format.h>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "host/host.hpp"
#include "host/output.hpp"
#include "knowledge/launchers.hpp"

namespace cuwhy {
namespace {

bool is_first_to_print(const std::string& folder, const std::string& news) {
  std::string job = job_name(system_host().environment());
  // Without a name, ranks that report in the same minute are taken for one job.
  if (job.empty()) job = fmt::format("{:.0f}", calendar_seconds() / 60);
  return claim_file(join_path(folder, fmt::format(".told-{:x}", std::hash<std::string>{}(job + news))));
}

}  // namespace

bool should_print_for_job(const Facts& facts, const std::string& report_folder, Diagnosis& diagnosis) {
  const std::optional<int> rank = facts.identity.rank;
  if (!rank) return true;
  std::string news;
  if (facts.run && facts.run->failed() && !facts.run->was_terminated()) news = "failed";
  if (diagnosis.has_problem()) news = id_of(diagnosis.findings.front().cause);
  // A wait is printed once while it lasts, and once more when the program has ended.
  if (!news.empty() && facts.run && !facts.run->exit_code) news += " so far";
  if (news.empty() && (*rank != 0 || (facts.run && facts.run->failed()))) return false;
  if (!news.empty() && !report_folder.empty() && !is_first_to_print(report_folder, news)) return false;
  diagnosis.summary = fmt::format("rank {} on {}: {}", *rank, facts.identity.host, diagnosis.summary);
  if (!report_folder.empty())
    diagnosis.summary += fmt::format("; `cuwhy compare {}` covers all ranks", shell_word(report_folder));
  return true;
}

}  // namespace cuwhy

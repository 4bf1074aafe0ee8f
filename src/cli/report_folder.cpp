#include "cli/report_folder.hpp"

#include <fmt/format.h>

#include <random>

#include "base/path.hpp"
#include "base/text.hpp"
#include "host/host.hpp"
#include "host/output.hpp"
#include "knowledge/launchers.hpp"

namespace cuwhy {

Result<FolderReport> FolderReport::choose(const std::string& folder, const Identity& identity) {
  if (const Result<Done> made = make_folders(folder); !made) return made.error();
  FolderReport report;
  report.folder_ = folder;
  // Containers can share both a host name and a process id.
  report.stem_ = fmt::format("{}{}-{}-{:06x}", replace_all(identity.host, "/", "_"),
                             identity.rank ? fmt::format("-rank{}", *identity.rank) : "", own_process_id(),
                             std::random_device{}() & 0xFFFFFFU);
  return report;
}

std::string FolderReport::path() const { return join_path(folder_, stem_ + ".json"); }

std::string FolderReport::first_name_with(const std::string& mark) const {
  std::string first;
  for (const std::string& name : system_host().list_folder(folder_).value_or({})) {
    if (contains(name, mark) && (first.empty() || name < first)) first = name;
  }
  return first;
}

bool FolderReport::is_first_with(const std::string& news) {
  std::string job = job_name(system_host().environment());
  // Without a name, ranks that report in the same minute are taken for one job.
  if (job.empty()) job = fmt::format("{:.0f}", calendar_seconds() / 60);
  const std::string mark = fmt::format("{:08x}", std::hash<std::string>{}(job + news) & 0xFFFFFFFFU);
  if (!first_name_with(mark).empty()) return false;
  if (!rename_file(path(), join_path(folder_, stem_ + mark + ".json"))) return true;
  stem_ += mark;
  return first_name_with(mark).starts_with(stem_);
}

}  // namespace cuwhy

#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_damaged_file(const Symptom& symptom) {
  if (symptom.all_files() == nullptr) return {};
  constexpr std::size_t most = 10;
  std::vector<const Binary*> damaged;
  for (const Binary& binary : symptom.review->inspection.binaries) {
    if (!binary.error.empty()) damaged.push_back(&binary);
  }
  if (damaged.empty()) return {};
  Explanation finding =
      proven((damaged.size() == 1 ? code(damaged.front()->path) : counted(damaged.size(), "file")) + " cannot be read");
  for (std::size_t index = 0; index < std::min(damaged.size(), most); ++index)
    finding.add("found", damaged[index]->error, damaged[index]->path);
  finding.fix("check the path; if the file is damaged, fetch or build it again");
  return finding;
}

}  // namespace

extern constinit const Rule damaged_file{
    .page = {.cause = Cause::DamagedFile,
             .summary = "a file cannot be read, or is cut short or damaged",
             .explanation =
                 "cuwhy gives no verdict on a file that it cannot read to the end. An interrupted download or "
                 "copy, a full disk and a Git LFS pointer in place of the file are the usual reasons.",
             .remedy = "Fetch or build the file again."},
    .check = check_damaged_file};

}  // namespace cuwhy::rules

// A job's ranks share one terminal, so most of them must say nothing.
#pragma once

#include "cli/report_folder.hpp"
#include "facts/facts.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

// Whether this process prints its diagnosis; if so, a rank's summary gains its label. Outside a job it always does.
// Of ranks that share a report folder, only the first with each cause does. Of those without a problem, rank 0 does,
// unless the launcher ended it.
bool should_print_for_job(const Facts& facts, std::optional<FolderReport>& report, Diagnosis& diagnosis);

}  // namespace cuwhy

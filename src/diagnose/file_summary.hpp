#pragma once

#include "triage/file_review.hpp"

namespace cuwhy {

// Fills in the files' verdicts, the overview and the summary line, once the findings are there.
void summarize_files(const FileReview& review, Diagnosis& diagnosis);

}  // namespace cuwhy

// `--prove`.
#pragma once

#include "investigate/one_run.hpp"

namespace cuwhy {

// Adds a trial for each fix that changes only the program's own environment.
void try_fixes(const Host& host, const RunRequest& request, RunListener& listener, Facts& facts);

}  // namespace cuwhy

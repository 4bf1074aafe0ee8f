// `--repeat`.
#pragma once

#include "investigate/one_run.hpp"

namespace cuwhy {

// Gives the first failing run, or else the last, with the whole series in its facts.
std::variant<RunOutcome, StartError> run_repeatedly(const Host& host, const RunRequest& request, RunListener& listener);

}  // namespace cuwhy

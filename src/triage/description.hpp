// Words what happened, as the rows that every finding has whatever its cause.
#pragma once

#include "facts/run.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

// Gives rows for the call and its status, the arguments, the driver's log, the library and the source line.
std::vector<Evidence> describe_failure(const Process& process, const Failure& failure, const std::string& label);
Evidence quote_as_evidence(std::string label, const Quote& quote);

}  // namespace cuwhy

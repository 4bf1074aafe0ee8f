// Joins `run` to the readers of `check`.
#pragma once

#include "facts/facts.hpp"
#include "host/host.hpp"

namespace cuwhy {

// Adds the failures that leave no record: a program that the loader could not start, and a static runtime that
// found the driver too old. Only the program's files show them.
void find_silent_failures(const Host& host, Run& run);

// Reads the library that did not load or, for any other failure, the file that made the call.
void inspect_blamed_files(const Host& host, const Process& process, const Failure& failure, const std::string& caller,
                          Facts& facts);

}  // namespace cuwhy

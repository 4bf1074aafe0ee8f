// The table of failures. Each call stack has one row, however often it fails.
#pragma once

#include <span>
#include <string_view>

#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {

struct Incident {
  wire::Origin origin{};
  int status = 0;
  wire::StringId call = 0;
  wire::StringId subject = 0;
  wire::StringId owner = 0;
  std::string_view log{};
  std::span<const Word> arguments{};
  const wire::LaunchShape* launch = nullptr;
  Word kernel = 0;
};

void record_failure(const SlowPath& slow, const Incident& incident);

// Marks earlier failures of this call on this subject. Returns whether the call has other failures left.
bool note_success(const SlowPath& slow, wire::StringId call, wire::StringId subject);

// The same for a copy or a fill, whose subject is its destination.
bool note_transfer_repeated(const SlowPath& slow, wire::StringId call, Word destination);
void note_library_loaded(const SlowPath& slow, wire::StringId name);

// Returns whether a recorded call had returned this status.
bool note_status_reported(const SlowPath& slow, int status);

void note_init_environment(const SlowPath& slow);
void note_driver_loaded(const SlowPath& slow);
void note_driver_load_error(const SlowPath& slow, std::string_view text);

// Cuts what does not fit.
void append_line(std::span<char> lines, std::string_view line);

}  // namespace cuwhy::recorder

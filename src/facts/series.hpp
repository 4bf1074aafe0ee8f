// Several runs side by side, and runs made to test a fix.
#pragma once

#include <map>

#include "facts/identity.hpp"
#include "facts/run.hpp"

namespace cuwhy {

// The machine just before a run, read without touching the driver.
struct Conditions {
  Environment settings;  // "persistence daemon" is "running"
  std::map<std::string, double> measures;
};

// Something that is true of some runs, such as "`CUDA_VISIBLE_DEVICES=1`".
struct Property {
  std::string group;  // a run without any property of a group says nothing about it
  std::string text;
};

struct RunDigest {
  std::string name;
  bool failed = false;
  std::string cause;
  std::vector<std::uint32_t> properties;  // indices into Series::properties
  std::map<std::string, double> measures;
  double failed_at = 0;         // seconds since 1970; 0 if unknown
  bool was_terminated = false;  // and shows no fault of its own
};

struct Series {
  bool is_repeat = false;  // so the runs are in order, and of one command
  std::vector<Property> properties;
  std::vector<RunDigest> runs;
  std::vector<Identity> makers;  // Each user and host that a compared report came from.
};

struct Trial {
  static constexpr int passes_needed = 3;

  std::string change;   // The fix's command, which identifies it in the report.
  std::string command;  // Only older reports have it. It holds the program's arguments, which may be secret.
  int passes = 0;
  int failures = 0;
  bool passed_unchanged = false;  // so the program is flaky, and the passes prove nothing
  std::string kernel;             // the one whose blocking launch failed
  Stack launch_stack;
  std::optional<FaultSite> site;  // from a GPU core dump
  bool failed_otherwise = false;  // The cause was gone, but the run did not pass.
};

}  // namespace cuwhy

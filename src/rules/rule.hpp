// What every rule file includes. docs/architecture.md shows how to add a rule.
#pragma once

#include <fmt/format.h>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "finding/cause_page.hpp"
#include "knowledge/statuses.hpp"
#include "rules/explanation.hpp"

namespace cuwhy {

// The facts that cost time to collect. A healthy run pays for none of them.
enum class Fact {
  Machine,       // /proc, /sys and /dev, and the kernel log.
  DriverCopies,  // Every libcuda that the loader could find.
  Devices,       // What NVML says, and whether the device nodes open.
  CallingFile,   // The device code and the libraries of the file that made the call.
  // Whether CUDA starts in a fresh process: as things are, and with one thing changed.
  FreshStart,
  StartWithAllGpus,
  StartWithoutMps,
  StartWithWslDriver,
  StartWithoutAddressLimit,
};

// A rule's facts are collected for a symptom at any of these stages, or with any of these statuses.
struct Needs {
  std::initializer_list<Fact> facts;
  std::initializer_list<Stage> at;
  std::initializer_list<int> after;
};

struct Rule {
  CausePage page;
  Verdict (*check)(const Symptom&) = nullptr;
  Needs needs;
  // Where this cause is likely or proven, these others are not shown for the same symptom.
  std::initializer_list<Cause> supersedes;
  // The status of such a cause arrives late, at an innocent call.
  bool call_is_bystander = false;
  // A log shows too little to rule such a cause out, so there it stays a candidate even when it is superseded.
  bool stays_possible_in_logs = false;
};

}  // namespace cuwhy

// A failure as reports hold it: one flat record for every kind.
#pragma once

#include "facts/failure.hpp"

namespace cuwhy {

enum class Origin { DriverCall, DriverLog, ErrorLookup, Loader, Exception, Log, Wait, Tool };

// The fields that every kind has are in the base, whose own `kind` is unused.
struct SavedFailure : Failure {
  Origin origin = Origin::DriverCall;
  int saved_status = 0;
  std::string saved_subject;
  std::string owner;
  std::vector<Argument> arguments;
  std::optional<std::uint64_t> saved_requested_bytes;
  std::optional<LaunchShape> launch;
  std::string library;
  std::string condition;
};

SavedFailure to_saved(const Failure& failure);
Failure from_saved(const SavedFailure& saved);

}  // namespace cuwhy

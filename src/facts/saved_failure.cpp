#include "facts/saved_failure.hpp"

#include <algorithm>

namespace cuwhy {
namespace {

struct SavedProblem {
  Problem problem;
  std::string_view library;
  std::string_view condition;
  int status;
};

constexpr auto saved_problems = std::to_array<SavedProblem>({
#define CUWHY_PROBLEM(name, Kind, ...) {Problem::name, __VA_ARGS__},
#include "facts/problems.inc"
#undef CUWHY_PROBLEM
});

// The order is that of StatusSource.
constexpr std::array status_origins{Origin::DriverCall, Origin::DriverLog, Origin::ErrorLookup, Origin::Log,
                                    Origin::Tool};

FailureKind saved_kind(const SavedFailure& saved) {
  if (saved.origin == Origin::Loader) return load_failure(saved.saved_subject, saved.text()).kind;
  for (const SavedProblem& row : saved_problems) {
    if (row.library != saved.library || row.condition != saved.condition) continue;
    FailureKind kind = failure_kind(row.problem, saved.saved_subject);
    if (auto* exception = std::get_if<Exception>(&kind)) exception->requested_bytes = saved.saved_requested_bytes;
    return kind;
  }
  if (!saved.library.empty()) return LibraryFailure{saved.library, saved.condition, saved.saved_subject};
  const auto source = std::ranges::find(status_origins, saved.origin) - status_origins.begin();
  return CallFailure{.status = saved.saved_status,
                     .source = static_cast<StatusSource>(source % std::ssize(status_origins)),
                     .kernel = saved.saved_subject,
                     .owner = saved.owner,
                     .arguments = saved.arguments,
                     .requested_bytes = saved.saved_requested_bytes,
                     .launch = saved.launch};
}

}  // namespace

SavedFailure to_saved(const Failure& failure) {
  SavedFailure saved{failure, Origin::Log, failure.status(), failure.subject()};
  saved.saved_requested_bytes = failure.requested_bytes();
  const auto* row = std::ranges::find(saved_problems, failure.problem(), &SavedProblem::problem);
  if (const auto* call = failure.as<CallFailure>()) {
    saved.origin = status_origins.at(static_cast<std::size_t>(call->source));
    saved.owner = call->owner;
    saved.arguments = call->arguments;
    saved.launch = call->launch;
    if (call->source == StatusSource::Text && call->status == 0)
      saved.condition = failure.call == "cuInit" ? "UNNAMED" : "FAILED";
  } else if (const auto* library = failure.as<LibraryFailure>()) {
    saved.library = library->library;
    saved.condition = library->status;
  } else if (failure.is<LoadFailure>() && !failure.quote) {
    saved.origin = Origin::Loader;
  } else if (row != saved_problems.end()) {
    saved.library = row->library;
    saved.condition = row->condition;
    saved.saved_status = row->status;
  }
  return saved;
}

Failure from_saved(const SavedFailure& saved) {
  Failure failure = static_cast<const Failure&>(saved);
  failure.kind = saved_kind(saved);
  return failure;
}

}  // namespace cuwhy

#include "rules/rule.hpp"
#include "triage/attribution.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_call_after_shutdown(const Symptom& symptom) {
  if (!symptom.has_status({status::deinitialized})) return {};
  const bool in_exit = is_inside_exit(symptom.failure.stack);
  Explanation finding = proven_if(in_exit, "the program calls CUDA while it exits, after CUDA has shut down");
  finding.add("found", in_exit ? "the call comes from a destructor or an exit handler"
                               : "another thread seems to have begun the exit");
  finding.fix(in_exit
                  ? "release CUDA objects before `main` returns, or ignore `cudaErrorCudartUnloading` in destructors"
                  : "join the threads that use CUDA before `main` returns");
  return finding.cite({Clue::AtExit});
}

}  // namespace

extern constinit const Rule call_after_shutdown{
    .page = {.cause = Cause::CallAfterShutdown,
             .summary = "a destructor or exit handler calls CUDA after it has shut down",
             .explanation =
                 "CUDA unloads itself in an exit handler. A global object that is destroyed later gets error 4, "
                 "\"driver shutting down\", from any call. The GPU and the program's results are fine; only an "
                 "error check in the destructor turns it into a failure.",
             .remedy =
                 "Release CUDA objects before `main` returns, or ignore `cudaErrorCudartUnloading` in destructors."},
    .check = check_call_after_shutdown};

}  // namespace cuwhy::rules

#include "knowledge/libraries.hpp"
#include "rules/rule.hpp"
#include "triage/attribution.hpp"
#include "triage/waits.hpp"

namespace cuwhy::rules {
namespace {

// Gives the outermost of the library's own frames that the loader has called.
const Frame* running_constructor(const Stack& stack) {
  const Frame* own = nullptr;
  for (const Frame& frame : stack) {
    if (own != nullptr && is_loader_function(frame.module, frame.function)) return own;
    if (!is_system_module(frame.module)) own = &frame;
  }
  return nullptr;
}

Verdict check_loader_lock_deadlock(const Symptom& symptom) {
  if (symptom.is(Problem::SaidToHang) && !symptom.mentions(Clue::CompilingPtx)) {
    if (symptom.mentions(Clue::Constructor)) return likely().cite({Clue::Constructor});
    if (!symptom.mentions(Clue::InLibrary)) return {};
    return possible()
        .cite({Clue::InLibrary, Clue::FirstCall})
        .add("note",
             "it is this if the stuck process is idle and its stack shows `DllMain`, `LdrpCallInitRoutine` or "
             "`_dl_init`");
  }
  const Hang* hang = symptom.hang();
  if (hang == nullptr || !is_deadlocked_on_loader(*hang)) return {};
  const ThreadSample& holder = *std::ranges::find(hang->threads, true, &ThreadSample::holds_loader);
  const Frame* constructor = running_constructor(holder.stack);
  const bool on_windows = symptom.facts->identity.on_windows;
  const std::string kind = on_windows ? "`DllMain` or a static constructor of " : "a constructor of ";
  const std::string who = constructor != nullptr ? kind + code(file_name(constructor->module)) : "a thread";
  // On Windows nothing shows whether the holder's wait has a time limit, as a sleep has.
  Explanation finding = proven_if(constructor != nullptr && !hang->ended && !on_windows,
                                  who + " holds the loader's lock while it waits, and another thread needs that lock");
  const std::string name = constructor != nullptr && !constructor->function.empty() && !on_windows
                               ? " in " + code(short_function_name(constructor->function))
                               : "";
  finding.add("holder", fmt::format("thread {} waits{}", holder.id, name),
              constructor != nullptr ? constructor->module : "");
  finding.add(locate("at", holder.stack));
  for (const ThreadSample& thread : hang->threads) {
    if (thread.waits_for_loader) finding.add("blocked", fmt::format("thread {} waits for the lock", thread.id));
  }
  finding.fix(fmt::format(
      "start CUDA, and wait for threads, in a function that is called after loading, never in {}a constructor",
      on_windows ? "`DllMain` or " : ""));
  return finding;
}

}  // namespace

extern constinit const Rule loader_lock_deadlock{
    .page = {.cause = Cause::LoaderLockDeadlock,
             .summary = "CUDA is started while the loader's lock is held",
             .explanation =
                 "`DllMain` and a library's static constructors run under the loader's lock. Starting CUDA loads "
                 "libraries and starts threads, which need that lock, so a constructor that waits for it waits for"
                 " ever. Device queries can work while the first call that makes a context hangs.",
             .remedy = "Start CUDA from an ordinary function that is called after loading, never from `DllMain` or a "
                       "global constructor.",
             .check = "cuwhy attach PID # on Windows, in WinDbg: ~*k",
             .check_on_windows = "cuwhy attach PID"},
    .check = check_loader_lock_deadlock,
    .supersedes = {Cause::KernelNeverEnds}};

}  // namespace cuwhy::rules

// Reads what the threads of a stuck process are waiting for.
#pragma once

#include "triage/symptom.hpp"

namespace cuwhy {

// These give null if no thread is in that state.
const ThreadSample* compiling_thread(const Hang& hang);
const ThreadSample* synchronising_thread(const Hang& hang);
bool is_deadlocked_on_loader(const Hang& hang);
// Gives the thread that is in the driver, or else the first thread.
const ThreadSample* stuck_thread(const Hang& hang);

// Gives rows for the call, its duration and the user's line: in Python, the Python line.
std::vector<Evidence> describe_wait(const Hang& hang);
// Threads with the same stack share a row.
std::vector<Evidence> folded_stacks(const Hang& hang);

// Gives nothing if a process that cuwhy attached to is not waiting in CUDA.
std::optional<Symptom> hang_symptom(const Facts& facts);

}  // namespace cuwhy

// This process's record, from its first reach for CUDA through forks to its exit.
#pragma once

#include "recorder/thread_state.hpp"
#include "wire/recording.hpp"

namespace cuwhy::recorder {

inline constinit std::atomic<wire::Process*> claimed_process{};

// Claims a record on first use. Null when there is no recording or no room.
wire::Process* claim_process(const SlowPath& slow);
wire::Thread* claim_thread();
// Always sets this_thread.call_in_flight, if need be to a place that nobody reads.
void claim_call_slot();

// True once this process, or the one that it was forked from, has a record.
bool reached_for_cuda();

// Must run before the program can change LD_LIBRARY_PATH, since the loader ignores later changes.
void remember_library_path();

void note_milestone(wire::Process& process, wire::Milestone milestone);
void note_driver_path(const SlowPath& slow, wire::StringId path);
void note_init_call(const SlowPath& slow);

// Safe in a signal handler and after vfork.
void note_exit(int status);

}  // namespace cuwhy::recorder

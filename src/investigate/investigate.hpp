// Collects the facts that the rules need. Only this layer decides what is looked at, and in which order.
#pragma once

#include <functional>

#include "facts/facts.hpp"
#include "host/host.hpp"

namespace cuwhy {

// Adds what explaining a run needs. A healthy run needs nothing. `before_slow_work` is called once there is
// something to explain, so that the caller can save what is known so far.
void investigate_run(
    const Host& host, Facts& facts, const std::function<void()>& before_slow_work = [] {});

// Adds what explaining a wait needs, while the process still lives.
void investigate_wait(const Host& host, Facts& facts);

// Tries the driver under `settings`, and adds what explaining its failure needs.
void investigate_machine(const Host& host, const Environment& settings, bool run_kernels,
                         std::chrono::milliseconds deadline, Facts& facts);

Result<Facts> investigate_process(const Host& host, int pid);

}  // namespace cuwhy

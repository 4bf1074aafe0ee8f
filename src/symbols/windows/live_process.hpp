// Stacks of a running process, through dbghelp. It never asks a symbol server.
#pragma once

#include "facts/run.hpp"
#include "host/windows/handle.hpp"

namespace cuwhy {

class LiveProcess {
 public:
  explicit LiveProcess(int pid);
  LiveProcess(const LiveProcess&) = delete;
  LiveProcess& operator=(const LiveProcess&) = delete;
  ~LiveProcess();

  // Returns why stacks cannot be read, or "" if they can.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  struct Sample {
    Stack stack;
    // A hash of the registers and stack of the program code that called the driver; 0 if there is no such caller.
    // The hash changes as the caller runs, so it tells one long call from a loop of short ones.
    std::uint64_t caller_state = 0;
  };
  // Suspends the thread for a moment, which on Windows interrupts no wait.
  [[nodiscard]] Sample sample(int thread) const;

 private:
  [[nodiscard]] Sample sample_once(int thread) const;
  [[nodiscard]] Frame locate(std::uint64_t address) const;
  void add_names(std::uint64_t address, Frame& frame) const;
  [[nodiscard]] std::uint64_t hash_state(const CONTEXT& registers) const;

  Handle process_;
  std::string problem_;
};

}  // namespace cuwhy

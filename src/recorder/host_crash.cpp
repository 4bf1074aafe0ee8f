#include "recorder/host_crash.hpp"

#include <algorithm>
#include <csignal>

#include "recorder/allocations.hpp"
#include "recorder/call_sites.hpp"
#include "recorder/process.hpp"
#include "recorder/python_stack.hpp"

namespace cuwhy::recorder {
namespace {

void note_crash(Word address, wire::Fault& fault) {
  wire::Access access{1, wire::AccessKind::Unknown, address, 1, 0, 0, {}};
  find_buffers(access);
  const wire::Buffer& block = access.buffers.front();
  if (block.address == 0 || block.kind != wire::BufferKind::Device) return;
  fault.host_access = access;
  const wire::StringId python_stack = current_python_stack();
  fault.crash_stack = python_stack != 0 ? python_stack : intern_stack(unwind());
}

// Returning repeats the access, which now has the default effect and leaves the same core dump.
void on_crash(int number, siginfo_t* info, void* /*context*/) {
  const SlowPath slow;
  std::signal(number, SIG_DFL);
  wire::Process* process = claimed_process.load();
  if (info == nullptr || info->si_code <= 0) {
    std::raise(number);
  } else if (process != nullptr) {
    note_crash(address_of(info->si_addr), process->fault);
  }
}

}  // namespace

void watch_for_crashes() {
  static constinit std::atomic<bool> has_tried{};
  if (has_tried.load(std::memory_order_relaxed) || has_tried.exchange(true)) return;
  for (const int number : {SIGSEGV, SIGBUS}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace cuwhy::recorder

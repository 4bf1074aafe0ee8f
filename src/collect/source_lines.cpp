#include "collect/source_lines.hpp"

#include "base/text.hpp"
#include "symbols/demangle.hpp"
#include "symbols/symbolizer.hpp"

namespace cuwhy {
namespace {

// nvcc names a kernel's launch stub after it.
std::string launched_kernel(const Stack& stack) {
  for (const Frame& frame : stack) {
    const std::string_view name = before(after(frame.function, "__device_stub_"), "(");
    if (name.starts_with("_Z")) return demangle(std::string(name));
  }
  return {};
}

void symbolize_gpu_work(Symbolizer& symbolizer, Process& process) {
  for (PendingLaunch& launch : process.unfinished.launches) launch.stack = symbolizer.symbolize(launch.stack);
  for (std::optional<BadAccess>* access : {&process.bad_access, &process.host_access}) {
    if (!*access) continue;
    (*access)->stack = symbolizer.symbolize((*access)->stack);
    for (Buffer& buffer : (*access)->buffers) {
      buffer.allocated = symbolizer.symbolize(buffer.allocated);
      buffer.freed = symbolizer.symbolize(buffer.freed);
    }
  }
}

}  // namespace

void symbolize_stacks(Hang& hang) {
  Symbolizer symbolizer;
  symbolize_gpu_work(symbolizer, hang.process);
}

void symbolize_stacks(Run& run) {
  Symbolizer symbolizer;
  for (Process& process : run.processes) {
    symbolize_gpu_work(symbolizer, process);
    for (MemoryUse& use : process.memory) {
      for (Holder& holder : use.holders) holder.stack = symbolizer.symbolize(holder.stack);
      if (use.shortage) use.shortage->stack = symbolizer.symbolize(use.shortage->stack);
    }
    process.init_stack = symbolizer.symbolize(process.init_stack);
    process.capture_stack = symbolizer.symbolize(process.capture_stack);
    for (Failure& failure : process.failures) {
      failure.stack = symbolizer.symbolize(failure.stack);
      auto* call = std::get_if<CallFailure>(&failure.kind);
      if (call != nullptr && call->launch && call->kernel.empty()) call->kernel = launched_kernel(failure.stack);
    }
  }
}

}  // namespace cuwhy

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

}  // namespace

void symbolize_stacks(Run& run) {
  Symbolizer symbolizer;
  for (Process& process : run.processes) {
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

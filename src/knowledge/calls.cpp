#include "knowledge/calls.hpp"

#include <array>

#include "base/text.hpp"
#include "knowledge/statuses.hpp"

namespace cuwhy {
namespace {

struct Signature {
  std::string_view call;
  std::string_view arguments;
};

// The signatures come from cuda.h. An Async variant shares its plain form's row.
constexpr auto signatures = std::to_array<Signature>({
    {"cuCtxEnablePeerAccess", "peer:p"},
    {"cuCtxSetLimit", "limit:i value:n"},
    {"cuDeviceCanAccessPeer", "_ device:i peer:i"},
    {"cuDeviceGet", "_ device:i"},
    {"cuDeviceGetAttribute", "_ attribute:i device:i"},
    {"cuDeviceGetName", "_ _ device:i"},
    {"cuDevicePrimaryCtxRetain", "_ device:i"},
    {"cuDeviceTotalMem", "_ device:i"},
    {"cuEventDestroy", "event:p"},
    {"cuEventElapsedTime", "_ start:p end:p"},
    {"cuEventRecord", "event:p stream:p"},
    {"cuEventSynchronize", "event:p"},
    {"cuFuncSetAttribute", "_ attribute:i value:i"},
    {"cuGraphLaunch", "graph:p stream:p"},
    {"cuKernelSetAttribute", "attribute:i value:i"},
    {"cuMemAlloc", "_ bytes:n"},
    {"cuMemAllocFromPool", "_ bytes:n"},
    {"cuMemAllocHost", "_ bytes:n"},
    {"cuMemAllocManaged", "_ bytes:n"},
    {"cuMemAllocPitch", "_ _ width:n height:n"},
    {"cuMemCreate", "_ bytes:n"},
    {"cuMemFree", "pointer:p"},
    {"cuMemFreeHost", "pointer:p"},
    {"cuMemHostAlloc", "_ bytes:n"},
    {"cuMemHostGetDevicePointer", "_ pointer:p"},
    {"cuMemHostRegister", "pointer:p bytes:n"},
    {"cuMemHostUnregister", "pointer:p"},
    {"cuMemPrefetch", "pointer:p bytes:n"},
    {"cuMemcpy", "destination:p source:p bytes:n"},
    {"cuMemcpyDtoD", "destination:p source:p bytes:n"},
    {"cuMemcpyDtoH", "destination:p source:p bytes:n"},
    {"cuMemcpyHtoD", "destination:p source:p bytes:n"},
    {"cuMemcpyPeer", "destination:p _ source:p _ bytes:n"},
    {"cuMemsetD16", "destination:p _ count:n"},
    {"cuMemsetD32", "destination:p _ count:n"},
    {"cuMemsetD8", "destination:p _ bytes:n"},
    {"cuStreamBeginCapture", "stream:p"},
    {"cuStreamDestroy", "stream:p"},
    {"cuStreamEndCapture", "stream:p"},
    {"cuStreamSynchronize", "stream:p"},
    {"cuStreamWaitEvent", "stream:p event:p"},
    {"cudaSetDevice", "device:i"},
});

struct Routine {
  std::string_view call_prefix;
  int status;
};

constexpr auto routine_failures = std::to_array<Routine>({
    // These calls ask whether a context exists yet.
    {"cuCtxGetDevice", status::invalid_context},
    {"cuCtxGetApiVersion", status::invalid_context},
    {"cuCtxGetId", status::invalid_context},
    {"cuCtxPopCurrent", status::invalid_context},
    // These calls ask whether the driver has a function or a table.
    {"cuGetProcAddress", status::invalid_value},
    {"cuGetProcAddress", status::not_found},
    {"cuGetExportTable", status::invalid_value},
    // This call asks whether a pointer is a device pointer.
    {"cuPointerGetAttribute", status::invalid_value},
    {"cuPointerGetAttribute", status::invalid_context},
    {"cuPointerGetAttribute", status::not_initialized},
    // Status 704 only says that peer access is already enabled.
    {"cuCtxEnablePeerAccess", 704},
    // Callers count a kernel's parameters by asking for the next one until the call fails.
    {"cuFuncGetParamInfo", status::invalid_value},
    {"cuKernelGetParamInfo", status::invalid_value},
    // At exit, the runtime's clean-up can run after the driver has shut down.
    {"cuLibraryUnload", status::deinitialized},
    {"cuModuleUnload", status::deinitialized},
    {"cuDevicePrimaryCtxRelease", status::deinitialized},
});

}  // namespace

std::string_view call_signature(std::string_view call) {
  const auto* found = std::ranges::find(signatures, before(call, "Async"), &Signature::call);
  return found != signatures.end() ? found->arguments : std::string_view();
}

bool is_routine_failure(std::string_view call, int status) {
  return std::ranges::any_of(routine_failures, [&](const Routine& routine) {
    return routine.status == status && call.starts_with(routine.call_prefix);
  });
}

bool is_runtime_function(std::string_view function) {
  return function.size() > 4 && function.starts_with("cuda") && function[4] >= 'A' && function[4] <= 'Z' &&
         std::ranges::all_of(function, is_word_letter);
}

bool is_waiting_call(std::string_view call) {
  return contains_any(call, {"Synchronize", "StreamQuery", "EventQuery"}) ||
         starts_with_any(call, {"cuMemcpy", "cudaMemcpy", "cuMemFree", "cudaFree"});
}

bool is_launch_call(std::string_view call) {
  return starts_with_any(call, {"cuLaunchKernel", "cuLaunchCooperativeKernel", "cudaLaunchKernel"});
}

bool is_code_load_call(std::string_view call) {
  return starts_with_any(call, {"cuModuleLoad", "cuModuleGetFunction", "cuLibraryLoad", "cuLibraryGetKernel",
                                "cuLibraryGetModule", "cuKernelGetFunction"});
}

bool is_context_creation_call(std::string_view call) {
  return call == "cuDevicePrimaryCtxRetain" || call == "cuCtxCreate";
}

bool is_host_allocation_call(std::string_view call) {
  return starts_with_any(call, {"cuMemHostAlloc", "cuMemAllocHost", "cuMemHostRegister"});
}

}  // namespace cuwhy

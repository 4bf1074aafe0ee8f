#include "recorder/memory_calls.hpp"

#include <algorithm>
#include <cstdlib>

#include "recorder/allocations.hpp"
#include "recorder/attachment.hpp"
#include "recorder/call_sites.hpp"
#include "recorder/driver.hpp"
#include "recorder/host_crash.hpp"
#include "recorder/launches.hpp"
#include "recorder/own_memory.hpp"
#include "recorder/process.hpp"

namespace cuwhy::recorder {
namespace {

using TensorReport = void(Word, std::int64_t, Word, Word, Word);
using FailureReport = void(std::int64_t, Word, Word, Word);
constinit std::atomic<TensorReport*> real_tensor_report{};
constinit std::atomic<FailureReport*> real_failure_report{};

int current_gpu() {
  const wire::Process* process = claimed_process.load();
  if (process != nullptr && process->device_count == 1) return 0;
  refresh_current_context();
  if (this_thread.context() != this_thread.context_of_gpu && DriverFunction("cuCtxGetDevice")(&this_thread.gpu))
    this_thread.context_of_gpu = this_thread.context();
  return this_thread.context() != 0 && this_thread.context() == this_thread.context_of_gpu ? this_thread.gpu : no_gpu;
}

// The type is in the low byte of a c10::Device, and the index above it.
int gpu_of(Word device) { return (device & 0xFFU) == 1 ? static_cast<int>(device >> 8U & 0xFFU) : no_gpu; }

wire::StringId calling_library() {
  wire::StackNode node = node_of(current_native_stack());
  for (int depth = 0; depth < 40 && interned(node.file).find("libcudart") != std::string_view::npos; ++depth)
    node = node_of(node.caller);
  return node.file;
}

// Without its own caching, PyTorch reports no tensors, and each block from the driver is one.
HolderKey holder_of_block(Role role) {
  const CallSite site = current_call_site(0);
  const wire::StringId library = calling_library();
  const bool is_cache = role != Role::AllocateInStream && real_tensor_report != nullptr &&
                        interned(library).ends_with("libc10_cuda.so") &&
                        std::getenv("PYTORCH_NO_CUDA_MEMORY_CACHING") == nullptr;
  return {site.stack, library, is_cache ? wire::HolderKind::Cache : wire::HolderKind::Block, site.is_backward};
}

std::uint64_t array_bytes(Word descriptor) {
  struct ArrayDescriptor {
    std::array<std::uint64_t, 3> extent;
    std::uint32_t format;
    std::uint32_t channels;
  };
  const auto array = read_if_mapped<ArrayDescriptor>(descriptor).value_or(ArrayDescriptor{});
  const auto is = [&array](auto... formats) { return ((array.format == formats) || ...); };
  std::uint64_t bytes = std::uint64_t{array.channels} * (is(3U, 10U, 32U) ? 4U : is(2U, 9U, 16U) ? 2U : 1U);
  for (const std::uint64_t length : array.extent) bytes *= std::max<std::uint64_t>(length, 1);
  return bytes;
}

// Gives 0 for a call that allocates nothing. The pitch is known only after a success.
std::uint64_t requested_bytes(Role role, std::span<const Word> arguments) {
  if (role == Role::AllocatePitched) return arguments[2] * arguments[3];
  if (role == Role::CreateArray) return array_bytes(arguments[1]);
  return role >= Role::Allocate && role <= Role::CreateMemory ? arguments[1] : 0;
}

// CUmemAllocationProp has the type and the number of its location here. Type 1 is a GPU.
int gpu_in_properties(Word properties) {
  return read_at<int>(properties + 8) == 1 ? read_at<int>(properties + 12) : no_gpu;
}

void note_driver_allocation(const SlowPath& slow, wire::Process& process, Role role, std::span<const Word> arguments) {
  if (arguments[0] == 0) return;
  const std::uint64_t bytes =
      role == Role::AllocatePitched ? read_at(arguments[1]) * arguments[3] : requested_bytes(role, arguments);
  if (process.allocated_bytes.fetch_add(bytes) == 0) process.free_bytes_at_start = free_device_memory(slow);
  note_milestone(process, wire::Milestone::Allocated);
  note_work();
  const HolderKey holder = holder_of_block(role);
  const bool is_handle = role == Role::CreateMemory || role == Role::CreateArray;
  // Managed memory may exceed the GPU's size.
  const bool is_managed = role == Role::AllocateManaged;
  const int gpu = role == Role::CreateMemory ? gpu_in_properties(arguments[2]) : current_gpu();
  note_allocated({read_at(arguments[0]), bytes, is_handle ? 1 : this_thread.context(), holder.stack,
                  is_handle ? Space::Handle : Space::Driver, is_managed},
                 holder, is_managed ? no_gpu : gpu);
  if (!is_handle) watch_for_crashes();
}

void refuse(wire::Refusal refusal, int gpu) {
  refusal.time = now();
  refusal.stack = current_call_site(0).stack;
  if (!any_capture_open()) DriverFunction("cuMemGetInfo_v2")(&refusal.free_bytes, &refusal.total_bytes);
  note_refusal(refusal, gpu);
}

// Only a large tensor can be told from the page of a fault, so only it is worth a stack when it is freed.
[[gnu::hot, gnu::flatten]] void report_tensor(Word address, std::int64_t bytes, Word allocated, Word reserved,
                                              Word device) {
  constexpr std::int64_t large = 1 << 20;
  if (bytes > 0) {
    const CallSite site = current_call_site(0);
    note_allocated({address, static_cast<std::uint64_t>(bytes), 0, bytes >= large ? site.stack : 0, Space::Tensor},
                   {site.stack, 0, wire::HolderKind::Tensor, site.is_backward}, gpu_of(device));
  } else {
    note_freed(address, Space::Tensor, bytes <= -large ? current_call_site(0).stack : 0);
  }
  real_tensor_report.load(std::memory_order_relaxed)(address, bytes, allocated, reserved, device);
}

void report_tensor_failure(std::int64_t bytes, Word allocated, Word reserved, Word device) {
  {
    const SlowPath slow;
    refuse({.requested = static_cast<std::uint64_t>(bytes), .by_pytorch = 1}, gpu_of(device));
  }
  real_failure_report.load()(bytes, allocated, reserved, device);
}

template <typename Function>
Word stand_in(Function* own, std::atomic<Function*>& kept, Word real) {
  if (real == 0 || real == address_of(own)) return 0;
  kept = pointer_at<Function>(real);
  return address_of(own);
}

}  // namespace

void note_memory_call(const SlowPath& slow, wire::Process& process, Role role, std::span<const Word> arguments) {
  switch (role) {
    case Role::MapMemory:
      note_allocated({arguments[0], arguments[1], arguments[3], current_call_site(0).stack, Space::Driver, false, true},
                     {}, no_gpu);
      return watch_for_crashes();
    case Role::UnmapMemory: return note_unmapped(arguments[0], arguments[1], current_call_site(0).stack);
    case Role::Free: return note_freed(arguments[0], Space::Driver, current_call_site(0).stack);
    case Role::RetainHandle: return note_handle_retained(read_at(arguments[0]));
    case Role::ReleaseHandle: return note_handle_released(arguments[0]);
    case Role::DestroyContext: return note_context_destroyed(arguments[0], no_gpu);
    case Role::ResetDevice: return note_context_destroyed(0, static_cast<int>(arguments[0]));
    default: return note_driver_allocation(slow, process, role, arguments);
  }
}

void note_out_of_memory(const SlowPath& /*slow*/, const EntryPoint& entry, std::span<const Word> arguments) {
  if (this_thread.context() == 0 || interned(entry.name).find("Host") != std::string_view::npos) return;
  refuse({.requested = requested_bytes(entry.role, arguments), .library = calling_library(), .by_driver = 1},
         current_gpu());
}

Word watch_tensors(Word real) { return stand_in(&report_tensor, real_tensor_report, real); }
Word watch_tensor_failures(Word real) { return stand_in(&report_tensor_failure, real_failure_report, real); }

}  // namespace cuwhy::recorder

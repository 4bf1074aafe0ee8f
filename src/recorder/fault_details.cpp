#include "recorder/fault_details.hpp"

#include <elf.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>

#include "recorder/allocations.hpp"
#include "recorder/attachment.hpp"
#include "recorder/kernel_names.hpp"
#include "recorder/own_memory.hpp"
#include "recorder/process.hpp"

namespace cuwhy::recorder {
namespace {

// These layouts are from nvos.h and ctrl83dedebug.h in NVIDIA's open kernel modules. A reply of another size is not
// read.
struct Control {
  std::uint32_t client, object, command, flags;
  void* parameters;
  std::uint32_t size, status;
};
constexpr unsigned long control_request = 0xC020462A;
constexpr std::uint32_t read_sm_errors = 0x83DE030C;
constexpr std::uint32_t read_mmu_faults = 0x83DE0328;

struct SmError {
  std::uint32_t global, warp;
  std::array<std::uint32_t, 3> unused;
  std::uint64_t address, program_counter;
  std::array<std::uint32_t, 2> cluster;
};
struct SmErrors {
  std::uint32_t channel, count;
  std::array<SmError, 100> states;
  std::uint32_t old_mmu_fault;
  std::uint8_t has_mmu_fault;
  std::uint32_t mmu_fault, first_sm;
};
struct MmuFault {
  std::uint64_t page;
  std::uint32_t type, access;
};
struct MmuFaults {
  std::array<MmuFault, 4> faults;
  std::uint32_t count;
};
static_assert(sizeof(SmErrors) == 4824 && sizeof(MmuFaults) == 72);

void note_access(wire::Access& access, Word address, std::uint64_t precision, wire::AccessKind kind) {
  if (access.is_set != 0) return;
  access = {0, kind, address, precision, read_if_mapped<char>(address) ? 1U : 0U, 0, {}};
  find_buffers(access);
  access.is_set = 1;
}

// Gives the size of the fatbin or cubin at this address, or 0 if there is none any more.
std::uint64_t size_of_image(Word image) {
  constexpr std::uint32_t fatbin_magic = 0xBA55ED50;
  if (read_if_mapped<std::uint32_t>(image) == fatbin_magic) return 16 + read_if_mapped(image + 8).value_or(0);
  const Elf64_Ehdr header = read_if_mapped<Elf64_Ehdr>(image).value_or(Elf64_Ehdr{});
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return 0;
  return std::max(header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize,
                  header.e_phoff + std::uint64_t{header.e_phnum} * header.e_phentsize);
}

void keep_code(wire::StringId kernel, Word image) {
  constexpr std::uint32_t wrapper_magic = 0x466243B1;
  if (read_if_mapped<std::uint32_t>(image) == wrapper_magic) image = read_if_mapped(image + 8).value_or(0);
  const std::uint64_t size = size_of_image(image);
  wire::CodeImage& kept = recording()->faulting_code;
  wire::StringId none = 0;
  if (size == 0 || size > kept.bytes.size() || !kept.kernel.compare_exchange_strong(none, kernel)) return;
  if (copy_if_mapped(image, kept.bytes.data(), size)) kept.size = static_cast<std::uint32_t>(size);
}

void read_sm_error(const SmError& error, wire::Fault& fault) {
  if (error.address != 0) note_access(fault.access, error.address, 1, wire::AccessKind::Unknown);
  const KernelCode code = kernel_before(error.program_counter);
  if (fault.kernel != 0 || code.name == 0) return;
  fault.offset = error.program_counter - code.address;
  fault.capability = code.capability;
  fault.kernel = code.name;
  keep_code(code.name, code.image);
}

// This is the recorder's one question to the kernel module. It only reads.
void ask_for_page(int file, const Control& drivers, wire::Fault& fault) {
  constexpr std::uint64_t page_size = 4096;
  constexpr std::array kinds{wire::AccessKind::Read, wire::AccessKind::Write, wire::AccessKind::Atomic};
  MmuFaults reply{};
  Control query{drivers.client, drivers.object, read_mmu_faults, 0, &reply, sizeof reply, 0};
  if (ioctl(file, control_request, &query) != 0 || query.status != 0 || reply.count - 1 >= reply.faults.size()) return;
  const MmuFault& first = reply.faults.front();
  if (first.page % page_size == 0)
    note_access(fault.access, first.page, page_size,
                first.access < kinds.size() ? kinds[first.access] : wire::AccessKind::Unknown);
}

[[gnu::noinline]] void read_errors(int file, const Control& control) {
  const SlowPath slow;
  wire::Process* process = claim_process(slow);
  const auto& errors = *static_cast<const SmErrors*>(control.parameters);
  if (process == nullptr || errors.count > errors.states.size()) return;
  for (const SmError& error : std::span(errors.states).first(errors.count)) {
    if (error.warp != 0 && process->fault.kernel == 0) read_sm_error(error, process->fault);
  }
  if (errors.has_mmu_fault == 1 && process->fault.access.is_set == 0) ask_for_page(file, control, process->fault);
}

// The driver prints an assertion piece by piece.
[[gnu::format(printf, 1, 0)]] void keep_if_assertion(const char* format, std::va_list arguments) {
  static constinit std::array<char, 2048> line{};
  static constinit std::size_t used = 0;
  static constinit std::atomic<bool> is_busy{};
  const SlowPath slow;
  wire::Process* process = claim_process(slow);
  if (process == nullptr || process->fault.assertion != 0 || is_busy.exchange(true)) return;
  const int length = std::vsnprintf(&line[used], line.size() - used, format, arguments);
  used = std::min(used + static_cast<std::size_t>(std::max(length, 0)), line.size() - 1);
  const std::string_view text(line.data(), used);
  if (text.ends_with('\n') || used == line.size() - 1) {
    if (text.find("] Assertion `") != std::string_view::npos) process->fault.assertion = intern(text);
    used = 0;
  }
  is_busy = false;
}

}  // namespace

int ioctl_and_keep_faults(int file, unsigned long request, void* argument) {
  const int result = ioctl(file, request, argument);
  if (result != 0 || static_cast<std::uint32_t>(request) != control_request) return result;
  const Control& control = *static_cast<const Control*>(argument);
  if (control.command == read_sm_errors && control.status == 0 && control.size == sizeof(SmErrors))
    read_errors(file, control);
  return result;
}

[[gnu::format(printf, 2, 0)]] int print_and_keep_assertions(std::FILE* stream, const char* format,
                                                            std::va_list arguments) {
  if (stream == stderr) {
    std::va_list copy;
    va_copy(copy, arguments);
    keep_if_assertion(format, copy);
    va_end(copy);
  }
  return std::vfprintf(stream, format, arguments);
}

}  // namespace cuwhy::recorder

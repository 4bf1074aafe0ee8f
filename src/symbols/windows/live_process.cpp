#include "symbols/windows/live_process.hpp"

#include <dbghelp.h>

#include "base/text.hpp"
#include "host/windows/inspection.hpp"
#include "knowledge/libraries.hpp"
#include "knowledge/products.hpp"
#include "symbols/demangle.hpp"

namespace cuwhy {

LiveProcess::LiveProcess(int pid) : process_(open_process_to_read(pid)) {
  SymSetOptions(SYMOPT_DEFERRED_LOADS | SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_IGNORE_NT_SYMPATH |
                SYMOPT_NO_PROMPTS | SYMOPT_FAIL_CRITICAL_ERRORS);
  BOOL is_32_bit = FALSE;
  if (!process_ || !SymInitializeW(process_.get(), L".", TRUE)) {
    problem_ =
        GetLastError() == ERROR_ACCESS_DENIED ? "access is denied; run cuwhy as administrator" : last_error_text();
  } else if (IsWow64Process(process_.get(), &is_32_bit) && is_32_bit) {
    problem_ = "it is a 32-bit process";
  }
}

LiveProcess::~LiveProcess() { SymCleanup(process_.get()); }

LiveProcess::Sample LiveProcess::sample(int thread) const {
  // An empty stack is retried, because a running thread can be caught in code that belongs to no module.
  Sample taken = sample_once(thread);
  for (int attempt = 0; taken.stack.empty() && problem_.empty() && attempt < 8; ++attempt) {
    Sleep(1);
    taken = sample_once(thread);
  }
  return taken;
}

LiveProcess::Sample LiveProcess::sample_once(int thread) const {
  constexpr std::size_t most_frames = 128;
  const Handle handle(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION, FALSE,
                                 static_cast<DWORD>(thread)));
  if (!problem_.empty() || SuspendThread(handle.get()) == static_cast<DWORD>(-1)) return {};
  Sample sample;
  std::vector<std::uint64_t> addresses;
  CONTEXT registers{};
  registers.ContextFlags = CONTEXT_FULL;
  const bool has_registers = GetThreadContext(handle.get(), &registers);
  STACKFRAME64 place{.AddrPC = {registers.Rip, 0, AddrModeFlat},
                     .AddrFrame = {registers.Rbp, 0, AddrModeFlat},
                     .AddrStack = {registers.Rsp, 0, AddrModeFlat}};
  for (bool in_driver = false; has_registers && addresses.size() < most_frames &&
                               StackWalk64(IMAGE_FILE_MACHINE_AMD64, process_.get(), handle.get(), &place, &registers,
                                           nullptr, SymFunctionTableAccess64, SymGetModuleBase64, nullptr);) {
    Frame frame = locate(place.AddrPC.Offset);
    if (frame.module.empty()) break;
    const bool is_drivers = is_driver_library(frame.module);
    if (in_driver && !is_drivers && !is_system_module(frame.module) && sample.caller_state == 0)
      sample.caller_state = hash_state(registers);
    in_driver = in_driver || is_cuda_driver(frame.module);
    // A return address lies after its call, so one byte is subtracted to land inside the call.
    addresses.push_back(place.AddrPC.Offset - (addresses.empty() ? 0 : 1));
    sample.stack.push_back(std::move(frame));
  }
  ResumeThread(handle.get());
  for (std::size_t index = 0; index < addresses.size(); ++index) add_names(addresses[index], sample.stack[index]);
  return sample;
}

Frame LiveProcess::locate(std::uint64_t address) const {
  const std::uint64_t base = SymGetModuleBase64(process_.get(), address);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a module's handle is its address
  return {base != 0 ? module_path(process_, reinterpret_cast<HMODULE>(base)) : "", address - base};
}

void LiveProcess::add_names(std::uint64_t address, Frame& frame) const {
  constexpr std::uint64_t longest_leaf = 32;
  constexpr ULONG function_from_debug_information = 5;  // SymTagFunction
  SYMBOL_INFO_PACKAGE symbol{.si = {.SizeOfStruct = sizeof symbol.si, .MaxNameLen = MAX_SYM_NAME}};
  DWORD64 inside = 0;
  if (!SymFromAddr(process_.get(), address, &inside, &symbol.si)) return;
  // Without debug information dbghelp gives the nearest export, which is usually some other function.
  const auto* extent = static_cast<const RUNTIME_FUNCTION*>(SymFunctionTableAccess64(process_.get(), address));
  const bool starts_there =
      extent != nullptr ? SymGetModuleBase64(process_.get(), address) + extent->BeginAddress == symbol.si.Address
                        : inside < longest_leaf;
  if (!starts_there && symbol.si.Tag != function_from_debug_information) return;
  frame.function = demangle(symbol.si.Name);
  IMAGEHLP_LINEW64 line{.SizeOfStruct = sizeof line};
  DWORD unused = 0;
  if (!SymGetLineFromAddrW64(process_.get(), address, &unused, &line)) return;
  frame.file = to_utf8(line.FileName);
  frame.line = static_cast<int>(line.LineNumber);
}

std::uint64_t LiveProcess::hash_state(const CONTEXT& registers) const {
  const std::array kept{registers.Rip, registers.Rsp, registers.Rbx, registers.Rbp, registers.Rsi,
                        registers.Rdi, registers.R12, registers.R13, registers.R14, registers.R15};
  std::string state(reinterpret_cast<const char*>(kept.data()), sizeof kept);
  // The hash skips the 32 bytes above the return address, which the callee may overwrite.
  std::array<char, 256> piece{};
  for (std::uint64_t address = registers.Rsp + 32; state.size() < 16384; address += piece.size()) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
    if (!ReadProcessMemory(process_.get(), reinterpret_cast<void*>(address), piece.data(), piece.size(), nullptr))
      break;
    state.append(piece.data(), piece.size());
  }
  return std::hash<std::string>{}(state) | 1U;
}

}  // namespace cuwhy

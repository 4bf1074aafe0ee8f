#include "symbols/linux/live_process.hpp"

#include <elfutils/libdwfl.h>

#include "base/path.hpp"
#include "base/text.hpp"

namespace cuwhy {
namespace {

// Unwinding needs only the loaded files, so these callbacks never open a mapped device or ask a debuginfod server.
int find_loaded_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, char** path, Elf** elf) {
  return std::string_view(name).starts_with("/dev/") ? -1
                                                     : dwfl_linux_proc_find_elf(module, data, name, base, path, elf);
}

const Dwfl_Callbacks loaded_files_only{.find_elf = find_loaded_file,
                                       .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*,
                                                            const char*, GElf_Word, char**) { return -1; }};

std::string module_name(Dwfl_Module* module) {
  return dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}

int add_live_frame(Dwfl_Frame* state, void* data) {
  auto& stack = *static_cast<Stack*>(data);
  Dwarf_Addr address = 0;
  bool is_current = false;
  if (!dwfl_frame_pc(state, &address, &is_current)) return DWARF_CB_ABORT;
  Dwfl_Module* module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(state)), address);
  Dwarf_Addr bias = 0;
  // The symbolizer steps back one byte from a return address, so 1 is added to the address of a current instruction.
  const bool known = module != nullptr && dwfl_module_getelf(module, &bias) != nullptr;
  stack.push_back(known ? Frame{module_name(module), address - bias + (is_current ? 1 : 0)} : Frame{});
  return stack.size() < 128 ? DWARF_CB_OK : DWARF_CB_ABORT;
}

}  // namespace

LiveProcess::LiveProcess(int pid) : session_(dwfl_begin(&loaded_files_only), dwfl_end) {
  attached_ = session_ && dwfl_linux_proc_report(session_.get(), pid) == 0 &&
              dwfl_report_end(session_.get(), nullptr, nullptr) == 0 &&
              dwfl_linux_proc_attach(session_.get(), pid, true) == 0;
}

Stack LiveProcess::unwind(int thread) const {
  Stack stack;
  if (attached_) dwfl_getthread_frames(session_.get(), thread, add_live_frame, &stack);
  std::erase_if(stack, [](const Frame& frame) { return frame.module.empty(); });
  return stack;
}

LiveProcess::Symbol LiveProcess::find_symbol(std::string_view name, std::string_view module_hint) const {
  std::vector<Dwfl_Module*> modules;
  const auto collect = [](Dwfl_Module* module, void** /*data*/, const char* /*name*/, Dwarf_Addr /*start*/,
                          void* list) {
    static_cast<std::vector<Dwfl_Module*>*>(list)->push_back(module);
    return 0;
  };
  if (attached_) dwfl_getmodules(session_.get(), collect, &modules, 0);
  for (Dwfl_Module* module : modules) {
    const int count = file_name(module_name(module)).starts_with(module_hint) ? dwfl_module_getsymtab(module) : 0;
    for (int index = 0; index < count; ++index) {
      GElf_Sym symbol{};
      GElf_Addr address = 0;
      const char* found = dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
      if (found != nullptr && symbol.st_shndx != SHN_UNDEF && name == found) return {module_name(module), address};
    }
  }
  return {};
}

}  // namespace cuwhy

#include "symbols/symbolizer.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdlib>
#include <cstring>

#include "base/path.hpp"
#include "base/text.hpp"
#include "symbols/demangle.hpp"

namespace cuwhy {
namespace {

// The link holds the debug file's checksum, which tells it from a file that another build left behind.
bool has_checksum(int file, GElf_Word wanted) {
  std::vector<Bytef> piece(std::size_t{1} << 20U);
  uLong sum = 0;
  off_t at = 0;
  for (ssize_t length = 0; (length = pread(file, piece.data(), piece.size(), at)) > 0; at += length)
    sum = crc32(sum, piece.data(), static_cast<uInt>(length));
  return sum == wanted;
}

// Looks for debug files on disk only, because libdw's standard callback would go on to ask debuginfod servers.
int find_local_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* path,
                          const char* link, GElf_Word checksum, char** found_path) {
  const int by_id = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found_path);
  if (by_id >= 0 || path == nullptr || link == nullptr) return by_id;
  const std::string folder = folder_of(path);
  for (const std::string& place : {folder, folder + "/.debug", "/usr/lib/debug" + folder}) {
    const std::string candidate = join_path(place, link);
    const int file = candidate != path ? open(candidate.c_str(), O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) continue;
    if (checksum != 0 && !has_checksum(file, checksum)) {
      close(file);
      continue;
    }
    *found_path = strdup(candidate.c_str());
    return file;
  }
  return -1;
}

const Dwfl_Callbacks local_files_only{
    .find_elf = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, char**, Elf**) { return -1; },
    .find_debuginfo = find_local_debug_file,
    .section_address = dwfl_offline_section_address,
    .debuginfo_path = nullptr};

std::string or_empty(const char* text) { return text != nullptr ? text : ""; }

Dwarf_Word number_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value) == 0 ? value : 0;
}

std::string function_name(Dwarf_Die& entry) {
  Dwarf_Attribute attribute{};
  const char* mangled = dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute));
  return mangled != nullptr ? demangle(mangled) : or_empty(dwarf_diename(&entry));
}

// Appends the inlined calls that enclose the address to `calls`, outermost first.
void find_inlined_calls(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child{};
  for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    const bool encloses = dwarf_haspc(&child, address) == 1;
    if (encloses && dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
    if (encloses || dwarf_tag(&child) == DW_TAG_namespace) find_inlined_calls(child, address, calls);
    if (encloses) return;
  }
}

}  // namespace

class Symbolizer::ModuleSymbols {
 public:
  explicit ModuleSymbols(const std::string& path) : session_(dwfl_begin(&local_files_only), &dwfl_end) {
    if (!session_) return;
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  const Stack& frames_at(const Frame& recorded) {
    const auto [entry, is_new] = known_.try_emplace({recorded.offset, recorded.build_id});
    if (is_new) entry->second = module_ != nullptr && is_same_build(recorded) ? look_up(recorded) : Stack{recorded};
    return entry->second;
  }

 private:
  // The file may have been rebuilt while the program ran.
  [[nodiscard]] bool is_same_build(const Frame& recorded) const {
    const unsigned char* bytes = nullptr;
    GElf_Addr place = 0;
    const int length = std::max(dwfl_module_build_id(module_, &bytes, &place), 0);
    return recorded.build_id.empty() || recorded.build_id == std::string_view(reinterpret_cast<const char*>(bytes),
                                                                              static_cast<std::size_t>(length));
  }

  Stack look_up(Frame frame) {
    const Dwarf_Addr address = frame.offset - 1;  // inside the call, not after it
    GElf_Off inside = 0;
    GElf_Sym symbol{};
    const char* name = dwfl_module_addrinfo(module_, address, &inside, &symbol, nullptr, nullptr, nullptr);
    // In a stripped file the nearest symbol is usually some other function.
    const std::string outermost =
        name != nullptr && inside < symbol.st_size ? demangle(std::string(before(name, "@"))) : "";

    Stack frames;
    Dwarf_Addr bias = 0;
    if (Dwarf_Die* unit = unit_at(address, bias)) {
      if (Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias)) {
        frame.file = or_empty(dwarf_linesrc(line, nullptr, nullptr));
        dwarf_lineno(line, &frame.line);
      }
      std::vector<Dwarf_Die> calls;
      find_inlined_calls(*unit, address - bias, calls);
      Dwarf_Files* files = nullptr;
      dwarf_getsrcfiles(unit, &files, nullptr);
      for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
        frame.function = function_name(*call);
        frames.push_back(frame);
        frame.file = or_empty(dwarf_filesrc(files, number_attribute(*call, DW_AT_call_file), nullptr, nullptr));
        frame.line = static_cast<int>(number_attribute(*call, DW_AT_call_line));
      }
    }
    frame.function = outermost;
    frames.push_back(frame);
    return frames;
  }

  // Scans every unit instead of using .debug_aranges: clang does not write that index, and with it libdw assigns code
  // without debug information to the preceding unit.
  Dwarf_Die* unit_at(Dwarf_Addr address, Dwarf_Addr& bias) {
    Dwarf_Die* unit = nullptr;
    while ((unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr && dwarf_haspc(unit, address - bias) != 1) {
    }
    return unit;
  }

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_ = nullptr;
  std::map<std::pair<std::uint64_t, std::string>, Stack> known_;
};

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

Stack Symbolizer::symbolize(const Stack& stack) {
  // A stack that already has names is left alone, because a second pass would repeat the inlined frames.
  if (std::ranges::any_of(stack, [](const Frame& frame) { return !frame.function.empty(); })) return stack;
  Stack named;
  for (const Frame& frame : stack) {
    std::unique_ptr<ModuleSymbols>& symbols = modules_[frame.module];
    if (!symbols) symbols = std::make_unique<ModuleSymbols>(frame.module);
    const Stack& frames = symbols->frames_at(frame);
    named.insert(named.end(), frames.begin(), frames.end());
  }
  return named;
}

}  // namespace cuwhy

#include "host/windows/inspection.hpp"

#include <psapi.h>
#include <tlhelp32.h>
#include <winternl.h>

#include <map>

#include "base/text.hpp"
#include "host/output.hpp"
#include "host/windows/children.hpp"

namespace cuwhy {
namespace {

std::uint64_t pointer_at(int pid, std::uint64_t address) {
  std::uint64_t value = 0;
  return read_process_memory(pid, address, {reinterpret_cast<char*>(&value), sizeof value}) ? value : 0;
}

std::uint64_t process_block(int pid) {
  PROCESS_BASIC_INFORMATION process{};
  NtQueryInformationProcess(open_process_to_read(pid).get(), ProcessBasicInformation, &process, sizeof process,
                            nullptr);
  return reinterpret_cast<std::uint64_t>(process.PebBaseAddress);
}

std::uint64_t creation_time(int pid) {
  std::array<FILETIME, 4> times{};
  GetProcessTimes(open_process_to_read(pid).get(), times.data(), &times[1], &times[2], &times[3]);
  return std::uint64_t{times[0].dwHighDateTime} << 32U | times[0].dwLowDateTime;
}

}  // namespace

Handle open_process_to_read(int pid) {
  return Handle(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, static_cast<DWORD>(pid)));
}

bool read_process_memory(int pid, std::uint64_t address, std::span<char> into) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
  return ReadProcessMemory(open_process_to_read(pid).get(), reinterpret_cast<void*>(address), into.data(), into.size(),
                           nullptr);
}

std::string module_path(const Handle& process, HMODULE module) {
  std::array<wchar_t, 2048> path{};
  return GetModuleFileNameExW(process.get(), module, path.data(), path.size() - 1) > 0 ? to_utf8(path.data()) : "";
}

std::vector<std::string> loaded_modules(int pid) {
  const Handle process = open_process_to_read(pid);
  std::vector<HMODULE> modules(4096);
  DWORD bytes = 0;
  if (!EnumProcessModules(process.get(), modules.data(), static_cast<DWORD>(modules.size() * sizeof(HMODULE)), &bytes))
    return {};
  modules.resize(std::min(modules.size(), bytes / sizeof(HMODULE)));
  std::vector<std::string> paths;
  for (HMODULE module : modules) {
    if (std::string path = module_path(process, module); !path.empty()) paths.push_back(std::move(path));
  }
  return paths;
}

std::vector<int> threads_of(int pid) {
  const Handle snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
  std::vector<int> threads;
  THREADENTRY32 thread{.dwSize = sizeof thread};
  for (bool more = Thread32First(snapshot.get(), &thread); more; more = Thread32Next(snapshot.get(), &thread)) {
    if (thread.th32OwnerProcessID == static_cast<DWORD>(pid)) threads.push_back(static_cast<int>(thread.th32ThreadID));
  }
  return threads;
}

std::vector<int> process_tree(int pid) {
  const Handle snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  std::multimap<int, int> children;
  PROCESSENTRY32W process{.dwSize = sizeof process};
  for (bool more = Process32FirstW(snapshot.get(), &process); more; more = Process32NextW(snapshot.get(), &process)) {
    if (lower_case(to_utf8(process.szExeFile)) != "conhost.exe")
      children.emplace(process.th32ParentProcessID, process.th32ProcessID);
  }
  std::vector<int> tree{pid};
  for (std::size_t index = 0; index < tree.size(); ++index) {
    const auto [first, last] = children.equal_range(tree[index]);
    // A child must not be older than its parent: an orphan keeps its parent's id, which a later process can reuse.
    for (auto child = first; child != last; ++child) {
      if (creation_time(child->second) >= creation_time(tree[index])) add_once(tree, child->second);
    }
  }
  return tree;
}

Environment environment_of(int pid) {
  constexpr std::uint64_t block_in_parameters = 0x80;
  constexpr std::size_t piece = 256;
  const std::uint64_t address =
      pointer_at(pid, pointer_at(pid, process_block(pid) + offsetof(PEB, ProcessParameters)) + block_in_parameters);
  std::wstring block;
  for (std::wstring more(piece, L'\0');
       block.size() < (1U << 18U) && block.find(std::wstring(2, L'\0')) == std::wstring::npos; block += more) {
    if (!read_process_memory(pid, address + 2 * block.size(), {reinterpret_cast<char*>(more.data()), 2 * piece})) break;
  }
  return read_environment_block(block.append(2, L'\0').c_str());
}

bool loader_lock_is_held(int pid) {
  constexpr std::uint64_t lock_in_process_block = 0x110;
  return pointer_at(pid, pointer_at(pid, process_block(pid) + lock_in_process_block) +
                             offsetof(RTL_CRITICAL_SECTION, OwningThread)) != 0;
}

GrowingFile::GrowingFile(const std::string& path)
    : is_temporary_(path.empty()),
      path_(is_temporary_ ? temporary_path() : path),
      taken_(size_of(open_shared(path_, GENERIC_READ).get())) {}

GrowingFile::~GrowingFile() {
  if (is_temporary_) remove_file(path_);
}

std::string GrowingFile::take_new_text() {
  constexpr std::uint64_t most = 1U << 20U;
  const Handle file = open_shared(path_, GENERIC_READ);
  const std::uint64_t size = size_of(file.get());
  std::string text(size > taken_ ? std::min(size - taken_, most) : 0, '\0');
  text.resize(read_at(file.get(), size - text.size(), text.data(), text.size()));
  taken_ = is_temporary_ && size > 8 * most && open_shared(path_, GENERIC_WRITE, TRUNCATE_EXISTING) ? 0 : size;
  return text;
}

}  // namespace cuwhy

#include "recorder/modules.hpp"

#include <unistd.h>

#include <climits>
#include <cstring>

#include "recorder/attachment.hpp"

namespace cuwhy::recorder {
namespace {

struct SymbolTable {
  const Elf64_Sym* symbols;
  const char* names;

  [[nodiscard]] bool defines(std::uint32_t index, std::string_view name) const {
    const Elf64_Sym& symbol = symbols[index];
    return symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && name == names + symbol.st_name;
  }
};

// Both give the symbol's index, or 0.
std::uint32_t search_gnu_hash(const std::uint32_t* header, const SymbolTable& table, std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  const std::uint32_t bucket_count = header[0];
  const std::uint32_t first_hashed = header[1];
  if (bucket_count == 0) return 0;
  const std::uint32_t* buckets = header + 4 + std::size_t{header[2]} * 2;
  const std::uint32_t* chains = buckets + bucket_count;
  for (std::uint32_t index = buckets[hash % bucket_count]; index != 0 && index >= first_hashed; ++index) {
    const std::uint32_t link = chains[index - first_hashed];
    if ((link | 1U) == (hash | 1U) && table.defines(index, name)) return index;
    if ((link & 1U) != 0) break;
  }
  return 0;
}

std::uint32_t search_sysv_hash(const std::uint32_t* header, const SymbolTable& table, std::string_view name) {
  std::uint32_t hash = 0;
  for (const char letter : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(letter);
    hash = (hash ^ ((hash & 0xF0000000U) >> 24U)) & 0x0FFFFFFFU;
  }
  const std::uint32_t bucket_count = header[0];
  if (bucket_count == 0) return 0;
  const std::uint32_t* chains = header + 2 + bucket_count;
  std::uint32_t index = header[2 + hash % bucket_count];
  while (index != 0 && !table.defines(index, name)) index = chains[index];
  return index;
}

}  // namespace

const Elf64_Phdr* Module::segment_at(Elf64_Word type, Word address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == type && address - (bias_ + segment.p_vaddr) < segment.p_memsz) return &segment;
  }
  return nullptr;
}

wire::StringId Module::intern_path() const {
  if (path_[0] == '\0') return intern_executable();
  std::array<char, PATH_MAX> absolute{};
  if (path_[0] == '/' || getcwd(absolute.data(), absolute.size()) == nullptr) return intern(path_);
  std::string_view relative = path_;
  if (relative.starts_with("./")) relative.remove_prefix(2);
  const std::size_t folder_length = std::strlen(absolute.data());
  if (folder_length + 1 + relative.size() > absolute.size()) return intern(path_);
  absolute[folder_length] = '/';
  std::memcpy(&absolute[folder_length + 1], relative.data(), relative.size());
  return intern({absolute.data(), folder_length + 1 + relative.size()});
}

wire::StringId Module::intern_build_id() const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_NOTE || segment.p_align != 4 || !contains(bias_ + segment.p_vaddr)) continue;
    const Word end = bias_ + segment.p_vaddr + segment.p_memsz;
    for (Word at = bias_ + segment.p_vaddr; at + sizeof(Elf64_Nhdr) <= end;) {
      const Elf64_Nhdr& note = *pointer_at<const Elf64_Nhdr>(at);
      const Word content = at + sizeof note + ((Word{note.n_namesz} + 3) & ~Word{3});
      at = content + ((Word{note.n_descsz} + 3) & ~Word{3});
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU && at <= end)
        return intern({pointer_at<const char>(content), note.n_descsz});
    }
  }
  return 0;
}

bool Module::is_driver() const {
  if (is_driver_name(path_)) return true;
  const Word soname = dynamic_value(DT_SONAME);
  const char* names = dynamic_table<char>(DT_STRTAB);
  return soname != 0 && names != nullptr && is_driver_name(names + soname);
}

bool Module::needs(std::string_view library_prefix) const {
  const char* names = dynamic_table<char>(DT_STRTAB);
  if (names == nullptr) return false;
  for (const Elf64_Dyn* entry = dynamic_section(); entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED && std::string_view(names + entry->d_un.d_val).starts_with(library_prefix))
      return true;
  }
  return false;
}

Word Module::find_function(std::string_view name) const {
  const SymbolTable table{dynamic_table<Elf64_Sym>(DT_SYMTAB), dynamic_table<char>(DT_STRTAB)};
  if (table.symbols == nullptr || table.names == nullptr) return 0;
  std::uint32_t index = 0;
  if (const auto* gnu = dynamic_table<std::uint32_t>(DT_GNU_HASH)) {
    index = search_gnu_hash(gnu, table, name);
  } else if (const auto* sysv = dynamic_table<std::uint32_t>(DT_HASH)) {
    index = search_sysv_hash(sysv, table, name);
  }
  return index == 0 ? 0 : bias_ + table.symbols[index].st_value;
}

Word Module::dynamic_value(Elf64_Sxword tag) const {
  for (const Elf64_Dyn* entry = dynamic_section(); entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

const Elf64_Dyn* Module::dynamic_section() const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_DYNAMIC) return pointer_at<const Elf64_Dyn>(bias_ + segment.p_vaddr);
  }
  return nullptr;
}

std::optional<Module> module_containing(Word address) {
  std::optional<Module> found;
  any_module([&](const Module& module) {
    if (module.contains(address)) found = module;
    return found.has_value();
  });
  return found;
}

std::uint64_t module_loads() {
  std::uint64_t loads = 0;
  any_module([&loads](const Module& module) {
    loads = module.loads_so_far();
    return true;
  });
  return loads;
}

bool is_driver_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path == "libcuda.so" || path.starts_with("libcuda.so.");
}

wire::StringId intern_module_list() {
  struct Paths {
    std::array<char, 65536> text;
    std::size_t used;
  };
  static constinit Paths paths{};
  any_module([](const Module& module) {
    const std::size_t length = module.path().size() + 1;
    if (paths.used + length > paths.text.size()) return true;
    std::memcpy(&paths.text[paths.used], module.path().data(), length);
    paths.used += length;
    return false;
  });
  return intern({paths.text.data(), paths.used}, wire::Strings::kernel_name_capacity);
}

wire::StringId intern_executable() {
  static constinit std::atomic<wire::StringId> executable{};
  if (executable == 0) {
    std::array<char, PATH_MAX> path{};
    const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
    if (length > 0) executable = intern({path.data(), static_cast<std::size_t>(length)});
  }
  return executable;
}

}  // namespace cuwhy::recorder

// Reads loaded modules straight from memory. Unlike dladdr and dlsym, this never waits for a running constructor
// and leaves dlerror alone.
#pragma once

#include <link.h>

#include <optional>
#include <span>
#include <string_view>

#include "recorder/arch.hpp"
#include "recorder/module_lock.hpp"
#include "wire/recording.hpp"

namespace cuwhy::recorder {

class Module {
 public:
  explicit Module(const dl_phdr_info& info)
      : path_(info.dlpi_name),
        bias_(info.dlpi_addr),
        segments_(info.dlpi_phdr, info.dlpi_phnum),
        loads_(info.dlpi_adds) {}

  [[nodiscard]] Word bias() const { return bias_; }
  [[nodiscard]] std::uint64_t loads_so_far() const { return loads_; }
  [[nodiscard]] std::span<const Elf64_Phdr> segments() const { return segments_; }
  [[nodiscard]] std::string_view path() const { return path_; }
  [[nodiscard]] bool contains(Word address) const { return segment_at(PT_LOAD, address) != nullptr; }
  [[nodiscard]] const Elf64_Phdr* segment_at(Elf64_Word type, Word address) const;
  [[nodiscard]] wire::StringId intern_path() const;
  [[nodiscard]] wire::StringId intern_build_id() const;
  [[nodiscard]] bool is_driver() const;
  [[nodiscard]] bool is_shared_runtime() const {
    return std::string_view(path_).find("libcudart") != std::string_view::npos;
  }
  [[nodiscard]] bool needs(std::string_view library_prefix) const;

  // The address of a function that this module defines, or 0.
  [[nodiscard]] Word find_function(std::string_view name) const;

  // An entry of the dynamic section, or 0.
  [[nodiscard]] Word dynamic_value(Elf64_Sxword tag) const;

  template <typename T>
  [[nodiscard]] const T* dynamic_table(Elf64_Sxword tag) const {
    const Word value = dynamic_value(tag);
    // glibc relocates these entries in place, unless the dynamic section is read-only.
    return value == 0 ? nullptr : pointer_at<const T>(value < bias_ ? value + bias_ : value);
  }

 private:
  [[nodiscard]] const Elf64_Dyn* dynamic_section() const;

  const char* path_;
  Word bias_;
  std::span<const Elf64_Phdr> segments_;
  std::uint64_t loads_;
};

// Visits modules in load order until `visit` returns true. None can be unloaded meanwhile.
template <typename Visit>
bool any_module(Visit visit) {
  const auto call = [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
    return (*static_cast<Visit*>(data))(Module(*info)) ? 1 : 0;
  };
  const ModuleWalk walk;
  return !is_module_lock_lost() && dl_iterate_phdr(call, &visit) != 0;
}

std::optional<Module> module_containing(Word address);

// How many modules were ever loaded.
std::uint64_t module_loads();

bool is_driver_name(std::string_view path);
wire::StringId intern_executable();
// Each path ends with a zero byte. Only one thread may call it.
wire::StringId intern_module_list();

}  // namespace cuwhy::recorder

// Stacks and symbols of a running process, read from outside.
#pragma once

#include <memory>

#include "facts/run.hpp"

struct Dwfl;

namespace cuwhy {

class LiveProcess {
 public:
  explicit LiveProcess(int pid);

  // The thread must be stopped. The frames have modules and offsets, but no names yet.
  [[nodiscard]] Stack unwind(int thread) const;

  struct Symbol {
    std::string module;
    std::uint64_t address = 0;  // 0 if the symbol was not found
  };
  // Looks only in modules whose file name starts with `module_hint`.
  [[nodiscard]] Symbol find_symbol(std::string_view name, std::string_view module_hint) const;

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  bool attached_ = false;
};

}  // namespace cuwhy

// Names a library in LD_PRELOAD so that no program that inherits the variable is harmed by it.
#pragma once

#include <memory>
#include <string>

#include "base/result.hpp"

namespace cuwhy {

class PreloadPath {
 public:
  static Result<std::unique_ptr<PreloadPath>> create(const std::string& library);
  PreloadPath() = default;
  PreloadPath(const PreloadPath&) = delete;
  PreloadPath& operator=(const PreloadPath&) = delete;
  // Removes the link, unless a process that outlives the run may still load it.
  ~PreloadPath();

  [[nodiscard]] const std::string& entry() const { return entry_; }

 private:
  std::string entry_;
  std::string link_;  // Only a library whose own path LD_PRELOAD cannot hold has one.
};

}  // namespace cuwhy

// Looks into another process without attaching as its debugger, which the process could detect.
#pragma once

#include "base/environment.hpp"
#include "host/inspection.hpp"
#include "host/windows/handle.hpp"

namespace cuwhy {

Handle open_process_to_read(int pid);

// Returns "" if the module's path cannot be read.
std::string module_path(const Handle& process, HMODULE module);
// Returns the modules' paths, with the executable first. The list is empty until the process has set its loader up.
std::vector<std::string> loaded_modules(int pid);
std::vector<int> threads_of(int pid);
Environment environment_of(int pid);

// The answer is only a hint, because it relies on a process block layout that Microsoft does not promise.
bool loader_lock_is_held(int pid);

// A file that other processes append to.
class GrowingFile {
 public:
  // An empty path selects a temporary file, which is kept small and is removed by the destructor.
  explicit GrowingFile(const std::string& path);
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  // Returns the text appended since the last call, or only its last 1 MiB if there is more.
  std::string take_new_text();

 private:
  bool is_temporary_;
  std::string path_;
  std::uint64_t taken_;
};

}  // namespace cuwhy

#include "host/linux/shared_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/text.hpp"
#include "host/host.hpp"
#include "host/linux/descriptor.hpp"

namespace cuwhy {
namespace {

// A high number keeps a stale /proc/PID/fd path from naming a file of a later process that reuses cuwhy's id.
constexpr int unusual_descriptor = 700;

// Children reopen the file by this path, because Python's subprocess closes inherited descriptors.
std::string path_through_proc(const Descriptor& file) {
  // In a new PID namespace, getpid need not agree with the mounted /proc.
  return fmt::format("{}/fd/{}", system_host().real_path("/proc/self").value_or("/proc/self"), file.get());
}

class MemoryFile final : public SharedMemory {
 public:
  MemoryFile(Descriptor file, void* data, std::size_t size) : file_(std::move(file)), data_(data), size_(size) {}
  ~MemoryFile() override { munmap(data_, size_); }
  [[nodiscard]] void* data() const override { return data_; }
  [[nodiscard]] std::string path() const override { return path_through_proc(file_); }

 private:
  Descriptor file_;
  void* data_;
  std::size_t size_;
};

// Under strict overcommit, first touching a page can raise SIGBUS, so the pages must be reserved in advance.
bool must_reserve_pages() {
  return trim(system_host().read_file("/proc/sys/vm/overcommit_memory").value_or("")) == "2";
}

}  // namespace

Result<std::unique_ptr<SharedMemory>> SharedMemory::create(std::size_t size) {
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < size) return Error{"`ulimit -f` is too low"};
  Descriptor file =
      Descriptor(memfd_create("cuwhy", MFD_CLOEXEC | MFD_ALLOW_SEALING)).moved_up().moved_up(unusual_descriptor);
  const auto length = static_cast<off_t>(size);
  if (!file || ftruncate(file.get(), length) != 0 ||
      (must_reserve_pages() && fallocate(file.get(), 0, 0, length) != 0)) {
    return Error{last_error_text()};
  }
  fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (data == MAP_FAILED) return Error{last_error_text()};
  return std::unique_ptr<SharedMemory>(std::make_unique<MemoryFile>(std::move(file), data, size));
}

}  // namespace cuwhy

#include "host/captured_output.hpp"

#include "host/windows/handle.hpp"

// winioctl.h must come after windows.h, which handle.hpp includes.
#include <winioctl.h>

namespace cuwhy {

CapturedOutput::CapturedOutput() {
  for (int& file : files_) {
    file = HandleToLong(open_shared(temporary_path(), GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE)
                            .release());
    DWORD unused = 0;
    DeviceIoControl(LongToHandle(file), FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &unused, nullptr);
  }
}

CapturedOutput::~CapturedOutput() {
  for (const int file : files_) CloseHandle(LongToHandle(file));
}

void CapturedOutput::forget_old_output() const {
  for (const int file : files_) {
    std::array<std::int64_t, 2> old{0, static_cast<std::int64_t>(size_of(LongToHandle(file))) - output_kept};
    DWORD unused = 0;
    if (old[1] > 0)
      DeviceIoControl(LongToHandle(file), FSCTL_SET_ZERO_DATA, old.data(), sizeof old, nullptr, 0, &unused, nullptr);
  }
}

std::string CapturedOutput::end_of(int file) {
  const std::uint64_t size = size_of(LongToHandle(file));
  std::string text(std::min<std::uint64_t>(size, output_kept), '\0');
  text.resize(read_at(LongToHandle(file), size - text.size(), text.data(), text.size()));
  return text;
}

}  // namespace cuwhy

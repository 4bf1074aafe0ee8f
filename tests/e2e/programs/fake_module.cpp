// When preloaded, it answers the two controls that tell of a fault. FAKE_PAGE is the page that was written to.
// With FAKE_REPLY_SIZE the first reply has the size of another driver's.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace {

struct Control {
  std::uint32_t client, object, command, flags;
  char* parameters;
  std::uint32_t size, status;
};

}  // namespace

extern "C" int ioctl(int file, unsigned long request, Control* control) {
  const char* page_text = std::getenv("FAKE_PAGE");
  if (file != -1 || page_text == nullptr) return static_cast<int>(syscall(SYS_ioctl, file, request, control));
  if (control->command == 0x83DE030C) {
    control->parameters[4812] = 1;
    if (std::getenv("FAKE_REPLY_SIZE") != nullptr) control->size += 8;
  } else {
    const std::uint64_t page = std::strtoull(page_text, nullptr, 0);
    std::memcpy(control->parameters, &page, sizeof page);
    control->parameters[12] = 1;
    control->parameters[64] = 1;
  }
  return 0;
}

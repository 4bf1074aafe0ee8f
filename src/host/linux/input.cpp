#include "host/input.hpp"

#include "base/bytes.hpp"
#include "host/linux/descriptor.hpp"

namespace cuwhy {
namespace {

class DescriptorStream final : public InputStream {
 public:
  explicit DescriptorStream(Descriptor file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> into) override {
    // The end of input is remembered, because a terminal reports it only once for each Ctrl-D.
    const ssize_t length = ended_ ? 0 : ::read(file_.get(), into.data(), into.size());
    if (length < 0) throw DamagedData("input", offset_, "could not be read: " + last_error_text());
    ended_ = length == 0;
    offset_ += static_cast<std::uint64_t>(length);
    return static_cast<std::size_t>(length);
  }

 private:
  Descriptor file_;
  std::uint64_t offset_ = 0;
  bool ended_ = false;
};

}  // namespace

Result<std::unique_ptr<InputStream>> open_stream(const std::string& path) {
  Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) return Error{last_error_text()};
  return std::unique_ptr<InputStream>(std::make_unique<DescriptorStream>(std::move(file)));
}

std::vector<std::string> own_arguments(int count, char** words) { return {words + 1, words + count}; }

bool input_is_terminal() { return isatty(STDIN_FILENO) != 0; }

}  // namespace cuwhy

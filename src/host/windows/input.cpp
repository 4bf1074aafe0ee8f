#include "host/input.hpp"

#include "host/windows/program.hpp"

namespace cuwhy {
namespace {

class HandleStream final : public InputStream {
 public:
  explicit HandleStream(Handle file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> into) override {
    DWORD length = 0;
    if (!ended_ && !ReadFile(file_.get(), into.data(), static_cast<DWORD>(into.size()), &length, nullptr) &&
        GetLastError() != ERROR_BROKEN_PIPE)
      throw DamagedData("input", offset_, "could not be read: " + last_error_text());
    // At a console, Ctrl-Z ends the text.
    ended_ = length == 0 || (into.front() == '\x1A' && GetFileType(file_.get()) == FILE_TYPE_CHAR);
    offset_ += length;
    return ended_ ? 0 : length;
  }

 private:
  Handle file_;
  std::uint64_t offset_ = 0;
  bool ended_ = false;
};

}  // namespace

Result<std::unique_ptr<InputStream>> open_stream(const std::string& path) {
  Handle file = path == "-" ? inheritable(GetStdHandle(STD_INPUT_HANDLE)) : open_shared(path, GENERIC_READ);
  if (!file) return Error{last_error_text()};
  return std::unique_ptr<InputStream>(std::make_unique<HandleStream>(std::move(file)));
}

bool input_is_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode);
}

// The wide command line is parsed, because main's arguments are in a code page that can lose characters.
std::vector<std::string> own_arguments(int /*count*/, char** /*words*/) { return arguments_of(GetCommandLineW()); }

}  // namespace cuwhy

// Windows's handles, strings and errors.
#pragma once

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <string>
#include <string_view>
#include <utility>

namespace cuwhy {

class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) : handle_(handle != INVALID_HANDLE_VALUE ? handle : nullptr) {}
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_ != nullptr) CloseHandle(handle_);
  }

  explicit operator bool() const { return handle_ != nullptr; }
  [[nodiscard]] HANDLE get() const { return handle_; }
  HANDLE release() { return std::exchange(handle_, nullptr); }

 private:
  HANDLE handle_ = nullptr;
};

std::wstring to_wide(std::string_view text);
std::string to_utf8(std::wstring_view text);
// Converts a path to UTF-16. A long path gets the \\?\ prefix, which lifts the limit of 260 characters.
std::wstring wide_path(const std::string& path);
std::string last_error_text();

// Opens a file, and lets other processes read, write and delete it while it is open.
Handle open_shared(const std::string& path, DWORD access, DWORD disposition = OPEN_EXISTING, DWORD flags = 0);
// Returns a duplicate of the handle that a child process can inherit.
Handle inheritable(HANDLE handle);
// Gives the number of bytes read.
std::size_t read_at(HANDLE file, std::uint64_t offset, char* into, std::size_t length);
std::uint64_t size_of(HANDLE file);
// Returns the path of a module in cuwhy's own process. A null module means the executable.
std::string own_module_path(HMODULE module);
// Returns an unused path in the temporary folder.
std::string temporary_path();

}  // namespace cuwhy

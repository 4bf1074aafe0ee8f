#include "base/path.hpp"

#include "base/text.hpp"

namespace cuwhy {
namespace {

// A path that starts with a slash is taken for a Linux path, in which a backslash is an ordinary character.
std::string_view separators_of(std::string_view path) { return path.starts_with('/') ? "/" : "/\\"; }

}  // namespace

std::string file_name(std::string_view path) {
  return std::string(path.substr(path.find_last_of(separators_of(path)) + 1));
}

std::string folder_of(std::string_view path) {
  const std::size_t slash = path.find_last_of(separators_of(path));
  if (slash == std::string_view::npos) return ".";
  const bool is_root = slash == 0 || (slash == 2 && path[1] == ':');
  return std::string(path.substr(0, is_root ? slash + 1 : slash));
}

std::string join_path(std::string_view folder, std::string_view name) {
  const bool for_windows = is_windows_path(folder);
  folder = folder.substr(0, folder.find_last_not_of(separators_of(folder)) + 1);
  return std::string(folder) + (for_windows ? "\\" + replace_all(name, "/", "\\") : "/" + std::string(name));
}

bool is_windows_path(std::string_view path) {
  return path.find(":\\") == 1 || starts_with_any(path, {"\\", ".\\", "..\\"});
}

std::string with_slashes(std::string_view path) { return replace_all(path, "\\", "/"); }

}  // namespace cuwhy

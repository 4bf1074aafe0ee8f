// Paths as text. They may come from another machine, so nothing here looks at the disk.
#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

std::string file_name(std::string_view path);
std::string folder_of(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);
bool is_windows_path(std::string_view path);
// Replaces backslashes with slashes, so that one pattern matches both Linux and Windows paths.
std::string with_slashes(std::string_view path);

}  // namespace cuwhy

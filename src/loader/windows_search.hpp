// Where Windows looks for a DLL, as Microsoft's "Dynamic-link library search order" describes it for desktop programs.
#pragma once

#include "loader/glibc_search.hpp"

namespace cuwhy {

// `first` is the program, or the DLL that was loaded by its path. Names ignore case.
std::vector<SearchStep> windows_search(const Host& host, const std::string& name, const std::string& first,
                                       const std::string& cpu);

// Windows's own DLLs are left out of the dependency search. On other systems they are recognised by name alone.
bool is_part_of_windows(const Host& host, const std::string& name);

std::vector<std::string> path_folders(const Host& host);

}  // namespace cuwhy

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/stream.hpp"

namespace cuwhy {

// Opens a file or a pipe for reading. The path "-" means standard input.
Result<std::unique_ptr<InputStream>> open_input(const std::string& path);
// The system-specific part of `open_input`, which has already checked that the path is not a folder.
Result<std::unique_ptr<InputStream>> open_stream(const std::string& path);

bool input_is_terminal();

// Returns cuwhy's command-line arguments in UTF-8, without the program's name.
std::vector<std::string> own_arguments(int count, char** words);

}  // namespace cuwhy

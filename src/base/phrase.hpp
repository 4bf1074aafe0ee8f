// Numbers, lists and commands as a person reads them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

// Returns "1 launch" or "1,204 launches". Without `plural`, an s is added to `singular`.
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});
std::string byte_size(std::uint64_t bytes);
// Returns "a, b and c", or "a, b and 3 more" if there are more than `most` items.
std::string listed(std::vector<std::string> items, std::size_t most = 8, std::string_view conjunction = "and");
std::string code(std::string_view text);
// Cuts text longer than `most_bytes` at a UTF-8 character boundary, and adds "...".
std::string shortened(std::string_view text, std::size_t most_bytes);
// Drops a function's return type and parameters, and cuts the name to fit a line.
std::string short_function_name(std::string_view demangled);

// Quotes the text so that a POSIX shell reads it as one literal word.
std::string shell_word(std::string_view text);
std::string shell_command(const std::vector<std::string>& words);
// Builds a command line from which a Windows program gets exactly these words.
std::string windows_command(const std::vector<std::string>& words);

}  // namespace cuwhy

// The only ways in which text enters a page.
#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

// Safe between tags and inside a quoted attribute.
std::string escaped(std::string_view text);
// The same, with what stands between backticks set as code.
std::string escaped_prose(std::string_view text);

}  // namespace cuwhy

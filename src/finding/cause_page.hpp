// A cause's entry in the catalogue.
#pragma once

#include <string_view>

#include "finding/cause.hpp"

namespace cuwhy {

struct CausePage {
  Cause cause;
  std::string_view summary;  // The summary is worded like a headline.
  std::string_view explanation;
  std::string_view remedy;
  std::string_view check;             // This command's output confirms the cause or rules it out. It may be empty.
  std::string_view check_on_windows;  // It is empty if `check` serves there too.
};

}  // namespace cuwhy

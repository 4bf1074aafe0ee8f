#pragma once

#include <span>

#include "facts/facts.hpp"

namespace cuwhy {

// Hides user and host names, home folders, GPU UUIDs and serial numbers. Several hosts get a number each.
std::string mask_private_text(std::string text, std::span<const Identity> identities);

// Hides the values in a quoted line of a log: of options, of variables that cuwhy does not record, and in URLs.
std::string mask_quoted_values(std::string_view line);

}  // namespace cuwhy

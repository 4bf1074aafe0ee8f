#pragma once

#include "finding/finding.hpp"
#include "finding/pictures.hpp"

namespace cuwhy {

// Gives one file that loads nothing. The findings come first, and need no script.
std::string render_html(const Diagnosis& diagnosis, const Pictures& pictures);

}  // namespace cuwhy

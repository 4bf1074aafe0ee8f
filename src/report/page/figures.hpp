#pragma once

#include "finding/pictures.hpp"

namespace cuwhy {

// Gives a section for each picture that has something to show. page.js draws on its canvases.
std::string render_figures(const Pictures& pictures);

}  // namespace cuwhy

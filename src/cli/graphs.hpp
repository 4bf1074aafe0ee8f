#pragma once

#include "host/host.hpp"
#include "supervisor/recording.hpp"

namespace cuwhy {

// --graphs. Turns what the recorders left in the folder into JSON, DOT and SVG, and says what it saved.
void save_graphs(const Host& host, const Recording& recording, const std::string& folder, bool quiet);

}  // namespace cuwhy

// Rows and fixes that several rules about device code share.
#pragma once

#include "rules/explanation.hpp"

namespace cuwhy {

// Gives the file whose code is in question if this obstacle stops it, and otherwise null.
const FileOnGpu* file_stopped_by(const Symptom& symptom, Obstacle obstacle);
// Names the symptom's files after the first, in one row.
void add_other_files(const Symptom& symptom, Explanation& finding);
// Gives the exact flag, CMake setting and variable or, for a library that the user did not build, which build to get.
void add_rebuild_fixes(const Binary& binary, int capability, Explanation& finding);

}  // namespace cuwhy

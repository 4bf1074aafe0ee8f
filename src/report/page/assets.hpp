// The files that every page holds. cmake/Page.cmake compiles them in.
#pragma once

namespace cuwhy {

extern const char* const page_style;
extern const char* const page_script;
// Chart.js. It is empty in a build that did not find it.
extern const char* const chart_library;

}  // namespace cuwhy

# Compiles in what an HTML report holds: its style sheet, its script and the plotting library.
set(page_folder ${PROJECT_SOURCE_DIR}/src/report/page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_folder}/page.css ${page_folder}/page.js)
file(READ ${page_folder}/page.css page_style)
file(READ ${page_folder}/page.js page_script)
if(CUWHY_CHART_JS)
  file(READ ${CUWHY_CHART_JS} chart_library)
  string(REGEX REPLACE "\n//# sourceMappingURL=[^\n]*" "" chart_library "${chart_library}")
endif()
file(CONFIGURE OUTPUT page_assets.cpp @ONLY CONTENT [[
#include "report/page/assets.hpp"
const char* const cuwhy::page_style = R"asset(@page_style@)asset";
const char* const cuwhy::page_script = R"asset(@page_script@)asset";
const char* const cuwhy::chart_library = R"asset(@chart_library@)asset";
]])
add_library(cuwhy_page_assets STATIC ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp)
target_include_directories(cuwhy_page_assets PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(cuwhy_page_assets PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

add_library(cuwhy_warnings INTERFACE)
# Designated initialisers leave fields out on purpose.
target_compile_options(cuwhy_warnings INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-missing-field-initializers>
  $<$<BOOL:${CUWHY_WERROR}>:-Werror>
  # GCC 12 sees faults that do not exist inside std::string's operator+ and std::optional's comparisons.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized -Wno-psabi>)

add_library(cuwhy_common INTERFACE)
target_include_directories(cuwhy_common INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(cuwhy_common INTERFACE CUWHY_VERSION="${PROJECT_VERSION}" _GLIBCXX_ASSERTIONS)
# So that bytes compare on aarch64 as they do where the tests run.
target_compile_options(cuwhy_common INTERFACE -fsigned-char)
target_link_libraries(cuwhy_common INTERFACE cuwhy_warnings dependency::fmt)
if(CUWHY_SANITIZE)
  target_compile_options(cuwhy_common INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(cuwhy_common INTERFACE -fsanitize=address,undefined)
endif()

if(WIN32)
  set(other_system linux)
  target_compile_options(cuwhy_common INTERFACE -Wa,-mbig-obj)
else()
  set(other_system windows)
  # Every layer gets the flag, because they share one precompiled header and RE2 brings the flag to some.
  target_compile_options(cuwhy_common INTERFACE -pthread)
endif()

# One folder of src/ as one library. A subfolder called linux or windows is built for that system only.
# scripts/check_layers.py holds the folder's includes to USES, and to what those use.
function(cuwhy_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/${name}/${other_system}/")
  add_library(cuwhy_${name} STATIC ${sources})
  if(CMAKE_UNITY_BUILD)
    # The layer is one unit, which parses each header once anyway.
  elseif(name STREQUAL base)
    target_precompile_headers(cuwhy_base PRIVATE <algorithm> <array> <functional> <map> <memory> <optional> <set> <span>
      <string> <variant> <vector> <fmt/format.h>)
  else()
    target_precompile_headers(cuwhy_${name} REUSE_FROM cuwhy_base)
  endif()
  list(REMOVE_ITEM layer_USES wire)
  list(TRANSFORM layer_USES PREPEND cuwhy_)
  target_link_libraries(cuwhy_${name} PUBLIC cuwhy_common ${layer_USES} PRIVATE ${layer_LINKS})
endfunction()

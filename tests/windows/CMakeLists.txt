set(programs ${PROJECT_BINARY_DIR}/tests/programs)
set(shared ${PROJECT_SOURCE_DIR}/tests/e2e/programs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${programs})
set(CMAKE_SHARED_LIBRARY_PREFIX_CXX "")
# Wine reads no later DWARF.
add_compile_options(-gdwarf-4 -O0)
add_link_options(-static)
link_libraries(cuwhy_warnings cuwhy::cuwhy)

add_library(nvcuda SHARED ${shared}/fake_driver.cpp ${shared}/fake_gpu.cpp ${shared}/fake_graphs.cpp
  ${shared}/fake_memory.cpp)
target_compile_definitions(nvcuda PRIVATE COMPILER_LIBRARY="nvptxJitCompiler64.dll")
add_library(nvptxJitCompiler64 SHARED ${shared}/fake_compiler.cpp)
set_target_properties(nvcuda nvptxJitCompiler64 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs}/fake)

add_executable(actor programs/actor.cpp)
target_link_options(actor PRIVATE -municode)
add_library(stuck SHARED programs/stuck.cpp)
add_executable(starter ${shared}/starter.cpp)
add_library(starting SHARED ${shared}/starter.cpp)
target_compile_definitions(starting PRIVATE AS_LIBRARY)

# top.exe needs middle.dll, which needs cudart64_12.dll, which is in another folder.
add_library(cudart64_12 SHARED programs/link.cpp)
add_library(middle SHARED programs/link.cpp)
add_executable(top programs/link.cpp)
target_compile_definitions(cudart64_12 PRIVATE DEFINES=bottom)
target_compile_definitions(middle PRIVATE DEFINES=middle CALLS=bottom)
target_compile_definitions(top PRIVATE DEFINES=main CALLS=middle)
target_link_libraries(middle PRIVATE cudart64_12)
target_link_libraries(top PRIVATE middle)
set_target_properties(cudart64_12 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs}/toolkit/bin)

add_test(NAME wine COMMAND ${CUWHY_PYTHON} -B -m unittest -v WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(wine PROPERTIES TIMEOUT 900
  ENVIRONMENT "CUWHY_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e")

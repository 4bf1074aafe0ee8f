// NVIDIA's libraries, as their file names and symbols show them on Linux and Windows.
#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

// Returns "cublaslt" for libcublasLt.so.13, cublasLt64_13.dll and auditwheel's libcublasLt-1a2b3c4d.so.13.
std::string library_stem(std::string_view path);
// Returns the major version in a file name, such as 13 for libcublasLt.so.13 or cublasLt64_13.dll, or 0 if it has none.
int library_major(std::string_view path);

// Returns a product name such as "cuDNN", or "" for any other library, including the driver's.
std::string_view product_of_library(std::string_view path);
// The product whose API has this function; empty for any other symbol.
std::string_view product_of_symbol(std::string_view symbol);

// A driver library is installed with the driver, not with a program or a toolkit.
bool is_driver_library(std::string_view name);
// Returns true only for libcuda and nvcuda.dll, not for the driver's other libraries.
bool is_cuda_driver(std::string_view name);
// A tool, such as NVRTC, CUPTI or the driver, holds device code that says nothing about what a program can run.
bool is_tool_library(std::string_view path);
bool is_windows_system_library(std::string_view name);

// Returns the CUDA release that a shared runtime's file name implies, or 0 for any other name.
int runtime_of_library(std::string_view name);

// The Python package that holds this library; empty if that cannot be told from the name.
std::string package_of_library(std::string_view name);

}  // namespace cuwhy

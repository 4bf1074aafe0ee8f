// Listens to what the driver itself learns of a fault. These functions stand in the driver's import slots.
#pragma once

#include <cstdarg>
#include <cstdio>

#include "recorder/arch.hpp"

namespace cuwhy::recorder {

int ioctl_and_keep_faults(int file, unsigned long request, void* argument);
int print_and_keep_assertions(std::FILE* stream, const char* format, std::va_list arguments);

}  // namespace cuwhy::recorder

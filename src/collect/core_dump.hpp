#pragma once

#include "facts/gpu_work.hpp"
#include "host/host.hpp"

namespace cuwhy {

bool is_core_dump_file(const Host& host, const std::string& path);

// Gives the kernel, the line and the thread of the fault in a GPU core dump.
Result<FaultSite> read_core_dump_file(const Host& host, const std::string& path);

}  // namespace cuwhy

// GPU core dumps, whose format cudacoredump.h of cuda-gdb describes. Everything here throws DamagedData.
#pragma once

#include "formats/device/cubin.hpp"

namespace cuwhy {

struct DumpedFault {
  int status = 0;
  std::string kernel;  // its symbol; empty if the dump does not hold its code
  std::string thread;  // empty if the faulting threads had ended
  std::uint64_t instruction = 0;
  std::optional<CubinFunction> function;  // the one that holds the instruction
};

bool is_gpu_core_dump(std::string_view head);

// Gives nothing for a dump of a GPU that had not faulted.
std::optional<DumpedFault> read_core_dump(const Bytes& bytes);

}  // namespace cuwhy

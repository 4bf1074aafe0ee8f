// Names the cause of a failed start, from what one process can see by itself.
#pragma once

#include <cstdlib>

#include "process.hpp"

namespace cuwhy::detail {

struct StartCause {
  const char* id;
  const char* sentence;
  bool can_pass = false;
};

inline StartCause cause_of_start_failure(std::string_view call, int status) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const bool in_init = call == "cuInit";
  const bool may_be_hidden = in_init && visible != nullptr && std::string_view(visible) != "0";
  switch (status) {
    case -1:  // stub libraries before CUDA 11.1 return -1
    case 34:
      return {"stub-library",
              "the toolkit's stub was loaded in place of the driver; take its `stubs` folder off the library path"};
    case 2:
      if (has_address_space_limit())
        return {"address-space-limit", "CUDA needs more address space than `ulimit -v` allows"};
      if (!in_init) return {"gpu-memory-full", "the GPU has too little free memory for a context", true};
      break;
    case 3:
      if (is_forked_child())
        return {
            "fork-after-init",
            "this process is a fork, and CUDA cannot be used in one whose parent had started it; fork first, or exec"};
      break;
    case 46: return {"device-exclusive", "the GPU is in exclusive or prohibited mode, and is not free", true};
    case 100:
    case 101:
      if (may_be_hidden) return {"devices-hidden", "CUDA finds no GPU, probably because of CUDA_VISIBLE_DEVICES"};
      if (!in_init) return {"invalid-device-ordinal", "there is no GPU with this number"};
      return {"no-gpu",
              "CUDA finds no GPU: there is none, its kernel module is not loaded, or a container was not given it; "
              "`cuwhy doctor` tells which"};
    case 304:
      // The driver repeats this status for the life of the process, even once the cause is gone.
      if (in_init)
        return {"unexplained",
                "the system refused the driver something, such as an open file; only a new process can try again"};
      break;
    case 802:
      return {"fabric-manager", "the system is not ready, probably because the fabric manager is not running", true};
    case 803:
      return {"driver-version-mismatch", "the driver's library and its kernel module are of different versions"};
    case 804:
      return {"forward-compat-unsupported", "a compatibility libcuda was loaded, and this GPU does not support one"};
    case 805:
    case 806:
    case 807: return {"mps-unreachable", "the MPS server does not answer", true};
    default: break;
  }
  return {"unexplained", "CUDA did not start, and this process cannot see why; run it under `cuwhy`",
          status != no_such_function};
}

}  // namespace cuwhy::detail

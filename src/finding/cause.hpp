// The causes that cuwhy can name.
#pragma once

#include <string>

namespace cuwhy {

enum class Cause {
#define CUWHY_CAUSE(name, rule) name,
#include "finding/causes.inc"
#undef CUWHY_CAUSE
};

// Gives "no-gpu" for Cause::NoGpu.
std::string id_of(Cause cause);

}  // namespace cuwhy

#pragma once

#include "triage/symptom.hpp"

namespace cuwhy {

// The kernels that may have caused an error which arrived late.
struct Suspects {
  std::string subject;  // for a headline: "kernel `blur`", or "a kernel"
  std::vector<Evidence> evidence;
  bool is_exact = false;
};

Suspects find_suspects(const Symptom& symptom);

}  // namespace cuwhy

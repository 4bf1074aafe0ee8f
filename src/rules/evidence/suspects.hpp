#pragma once

#include "triage/symptom.hpp"

namespace cuwhy {

// The kernels that may have caused an error which arrived late, or that a program waits for.
struct Suspects {
  std::string subject;  // for a headline: "kernel `blur`", or "a kernel"
  std::vector<Evidence> evidence;
  bool is_exact = false;
  bool may_be_in_graph = false;
  bool has_line = false;  // The line inside the kernel is known.
};

Suspects find_suspects(const Symptom& symptom);

}  // namespace cuwhy

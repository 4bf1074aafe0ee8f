// Runs probes in children, and adds what they saw to the facts.
#pragma once

#include <chrono>

#include "facts/facts.hpp"
#include "host/host.hpp"

namespace cuwhy {

inline constexpr const char* wsl_driver = "/usr/lib/wsl/lib/libcuda.so.1";

class Prober {
 public:
  // The probes get `settings` in place of cuwhy's own CUDA variables and library path.
  Prober(const Host& host, Environment settings, std::chrono::milliseconds deadline);

  // These two each add a child for `finish` to run.
  void add_devices(const Machine& machine);
  void add_driver(Variation variation, const std::string& library, bool run_kernels);

  void finish(Facts& facts);

 private:
  [[nodiscard]] ChildRequest request(std::vector<std::string> arguments) const;
  void merge_devices(const ChildOutput& output, Machine& machine) const;

  const Host& host_;
  Environment settings_;
  std::chrono::milliseconds deadline_;
  std::vector<ChildRequest> requests_;
  std::vector<std::optional<Variation>> variations_;  // none: the device probe
};

}  // namespace cuwhy

// Whose kernel a graph node holds.
#pragma once

#include "recorder/driver.hpp"

namespace cuwhy::recorder {

// After a launch during a capture: the last moment at which the stack shows the library.
void note_captured_launch(Word kernel);

struct NodeKernel {
  wire::StringId name;
  wire::StringId library;
  KernelOwner owner;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
};

class KernelNodeReader {
 public:
  explicit KernelNodeReader(const SlowPath& /*slow*/) {}
  [[nodiscard]] NodeKernel read(Word node) const;
  [[nodiscard]] wire::StringId name_of(Word node) const;

 private:
  DriverFunction get_parameters_{"cuGraphKernelNodeGetParams_v2"};
  DriverFunction get_old_parameters_{"cuGraphKernelNodeGetParams"};
  DriverFunction get_name_{"cuFuncGetName"};
};

// The driver has answered a runtime's question about a node. A runtime then looks for the kernel among its own, and
// fails with "invalid device function" if another loaded it. No call shows that failure, so it is recorded here.
void note_runtime_query(Word node, Word runtime);

// Keeps the names of the graph's kernels under the handle that launches it.
void note_instantiated(Word executable, Word graph);

}  // namespace cuwhy::recorder

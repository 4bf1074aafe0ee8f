// The driver's graph functions, and the error that their failures become.
#pragma once

#include <stdexcept>

#include "driver.hpp"

// NOLINTBEGIN(readability-identifier-naming): the runtime's and the driver's handles both point to these
struct CUgraph_st;
struct CUgraphNode_st;
struct CUgraphExec_st;
// NOLINTEND(readability-identifier-naming)

namespace cuwhy {

class GraphError : public std::runtime_error {
 public:
  explicit GraphError(const std::string& message, int driver_status = 0)
      : std::runtime_error(message), status_(driver_status) {}

  // Returns the failed driver call's CUresult, or 0 if no driver call failed.
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

namespace detail {

struct GraphCalls {
  DriverFunction get_nodes{"cuGraphGetNodes"};
  DriverFunction get_dependencies{"cuGraphNodeGetDependencies_v2"};
  DriverFunction get_plain_dependencies{"cuGraphNodeGetDependencies"};
  DriverFunction get_type{"cuGraphNodeGetType"};
  DriverFunction get_child{"cuGraphChildGraphNodeGetGraph"};
  DriverFunction get_kernel{"cuGraphKernelNodeGetParams_v2", "cuGraphKernelNodeGetParams"};
  DriverFunction set_kernel{"cuGraphKernelNodeSetParams_v2", "cuGraphKernelNodeSetParams"};
  DriverFunction set_instantiated_kernel{"cuGraphExecKernelNodeSetParams_v2", "cuGraphExecKernelNodeSetParams"};
  DriverFunction get_function_name{"cuFuncGetName"};
  DriverFunction get_kernel_name{"cuKernelGetName"};
  DriverFunction get_function_parameter{"cuFuncGetParamInfo"};
  DriverFunction get_kernel_parameter{"cuKernelGetParamInfo"};
};

inline const GraphCalls& graph_calls() {
  static const GraphCalls calls;
  return calls;
}

template <typename... Arguments>
void must(const DriverFunction& function, Arguments... arguments) {
  if (const int status = function(arguments...))
    throw GraphError(describe_failure(function.name(), status), status == no_such_function ? 0 : status);
}

}  // namespace detail
}  // namespace cuwhy

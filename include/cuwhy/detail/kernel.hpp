// Reads and changes one kernel node of a graph. Include it through <cuwhy/graph.hpp>.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include "graph_calls.hpp"

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace cuwhy {

struct Extent {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

struct LaunchConfig {
  Extent grid;
  Extent block;
  unsigned shared_bytes = 0;  // dynamic shared memory
};

// A copy of one kernel node's settings. Changes take effect at `apply`.
class Kernel {
 public:
  explicit Kernel(CUgraphNode_st* node) : node_(node) {
    int type = 0;
    detail::must(calls().get_type, node, &type);
    if (type != 0) throw GraphError("this node is not a kernel node");
    const Parameters parameters = read_node();
    launch = parameters.launch;
    const detail::DriverFunction& get_place =
        parameters.function != nullptr ? calls().get_function_parameter : calls().get_kernel_parameter;
    if (!get_place.exists()) return;
    for (Place place;; places_.push_back(place)) {
      const int status = get_place(parameters.handle(), places_.size(), &place.offset, &place.size);
      if (status == past_last_parameter) break;
      if (status != 0) throw GraphError(detail::describe_failure(get_place.name(), status), status);
    }
    copy_arguments(parameters);
  }

  LaunchConfig launch;

  // The name is empty with drivers before CUDA 12.3, which do not report kernel names.
  [[nodiscard]] std::string mangled_name() const {
    const Parameters parameters = read_node();
    const detail::DriverFunction& get_name =
        parameters.function != nullptr ? calls().get_function_name : calls().get_kernel_name;
    const char* name = "";
    if (get_name.exists()) detail::must(get_name, &name, parameters.handle());
    return name;
  }

  // The name stays mangled under MSVC, which has no demangler for device names.
  [[nodiscard]] std::string name() const {
    std::string text = mangled_name();
#if __has_include(<cxxabi.h>)
    const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr),
                                                       std::free);
    if (plain && text.rfind("_Z", 0) == 0) text = plain.get();
#endif
    return text;
  }

  // Drivers before CUDA 12.4 do not report a kernel's parameters, so this is false until `declare_arguments` is called.
  [[nodiscard]] bool knows_arguments() const { return knows_arguments_; }

  // `Types` must list all of the kernel's parameters. Their count and sizes are checked if the driver reports them.
  template <typename... Types>
  Kernel& declare_arguments() {
    std::vector<Place> declared;
    for (const auto& [size, alignment] :
         std::vector<std::array<std::size_t, 2>>{{{sizeof(Types), alignof(Types)}}...}) {
      const std::size_t end = declared.empty() ? 0 : declared.back().offset + declared.back().size;
      declared.push_back({(end + alignment - 1) / alignment * alignment, size});
    }
    if (!knows_arguments_) {
      places_ = declared;
      copy_arguments(read_node());
    }
    if (declared.size() != places_.size())
      throw GraphError(takes_arguments() + ", not " + std::to_string(declared.size()));
    for (std::size_t index = 0; index < declared.size(); ++index)
      static_cast<void>(offset_of(index, declared[index].size));
    return *this;
  }

  [[nodiscard]] std::size_t argument_count() const {
    if (knows_arguments_) return places_.size();
    throw GraphError(
        "this driver, which is older than CUDA 12.4, does not tell a kernel's parameters; call declare_arguments");
  }

  [[nodiscard]] std::size_t argument_size(std::size_t index) const {
    if (index >= argument_count())
      throw GraphError(takes_arguments() + ", so there is no argument " + std::to_string(index));
    return places_[index].size;
  }

  // Throws if T's size differs from the argument's. The type itself cannot be checked.
  template <typename T>
  [[nodiscard]] T argument(std::size_t index) const {
    static_assert(std::is_trivially_copyable_v<T>);
    T value{};
    std::memcpy(&value, &bytes_[offset_of(index, sizeof(T))], sizeof(T));
    return value;
  }

  template <typename T>
  Kernel& set_argument(std::size_t index, const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::memcpy(&bytes_[offset_of(index, sizeof(T))], &value, sizeof(T));
    return *this;
  }

  // Changes the node in its graph, which affects later instantiations only.
  void apply() const {
    with_parameters([this](const Parameters* parameters) { detail::must(calls().set_kernel, node_, parameters); });
  }

  // Changes an instantiation of the node's graph, from its next launch on. The graph itself stays as it was.
  void apply(CUgraphExec_st* instantiated) const {
    with_parameters([this, instantiated](const Parameters* parameters) {
      detail::must(calls().set_instantiated_kernel, instantiated, node_, parameters);
    });
  }

 private:
  // This layout matches CUDA_KERNEL_NODE_PARAMS_v2. The first version of that structure ends before `kernel`.
  struct Parameters {
    void* function = nullptr;
    LaunchConfig launch;
    void** arguments = nullptr;  // one pointer per argument; null if `extra` is used
    void** extra = nullptr;      // key-value pairs that describe one buffer with all the arguments
    void* kernel = nullptr;
    void* context = nullptr;

    [[nodiscard]] void* handle() const { return function != nullptr ? function : kernel; }
  };

  struct Place {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  static constexpr int past_last_parameter = 1;
  static constexpr std::uintptr_t buffer_key = 1;
  static constexpr std::uintptr_t buffer_size_key = 2;

  static const detail::GraphCalls& calls() { return detail::graph_calls(); }

  static void* extra_value(const Parameters& parameters, std::uintptr_t key) {
    for (void** entry = parameters.extra; entry != nullptr && *entry != nullptr; entry += 2) {
      if (reinterpret_cast<std::uintptr_t>(*entry) == key) return entry[1];
    }
    return nullptr;
  }

  // The pointers in the result belong to the driver, and are valid only until the node changes.
  [[nodiscard]] Parameters read_node() const {
    Parameters parameters;
    detail::must(calls().get_kernel, node_, &parameters);
    return parameters;
  }

  void copy_arguments(const Parameters& parameters) {
    bytes_.assign(places_.empty() ? 0 : places_.back().offset + places_.back().size, 0);
    if (parameters.arguments != nullptr) {
      for (std::size_t index = 0; index < places_.size(); ++index)
        std::memcpy(&bytes_[places_[index].offset], parameters.arguments[index], places_[index].size);
    } else if (!bytes_.empty()) {
      const auto* buffer = static_cast<const char*>(extra_value(parameters, buffer_key));
      const auto* size = static_cast<const std::size_t*>(extra_value(parameters, buffer_size_key));
      if (buffer == nullptr || size == nullptr || *size < bytes_.size())
        throw GraphError("the node holds fewer bytes than these arguments need");
      bytes_.assign(buffer, buffer + *size);
    }
    knows_arguments_ = true;
  }

  [[nodiscard]] std::string takes_arguments() const {
    return "the kernel's argument count is " + std::to_string(places_.size());
  }

  [[nodiscard]] std::size_t offset_of(std::size_t index, std::size_t size) const {
    if (argument_size(index) == size) return places_[index].offset;
    throw GraphError("argument " + std::to_string(index) + " has " + std::to_string(argument_size(index)) +
                     " bytes, and the type given has " + std::to_string(size));
  }

  // Calls `send` with the changed parameters, whose arguments keep the node's form: a pointer each, or one buffer.
  template <typename Send>
  void with_parameters(Send send) const {
    Parameters parameters = read_node();
    parameters.launch = launch;
    std::vector<char> bytes = bytes_;
    std::size_t size = bytes.size();
    std::vector<void*> pointers;
    if (size > 0 && parameters.arguments != nullptr) {
      for (const Place& place : places_) pointers.push_back(&bytes[place.offset]);
      parameters.arguments = pointers.data();
      parameters.extra = nullptr;
    } else if (size > 0) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's keys are such pointers
      pointers = {reinterpret_cast<void*>(buffer_key), bytes.data(), reinterpret_cast<void*>(buffer_size_key), &size,
                  nullptr};
      parameters.extra = pointers.data();
    }
    send(&parameters);
  }

  CUgraphNode_st* node_;
  bool knows_arguments_ = false;
  std::vector<Place> places_;
  std::vector<char> bytes_;
};

}  // namespace cuwhy

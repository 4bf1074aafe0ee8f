#include "collect/probing.hpp"

#include "base/text.hpp"
#include "facts/json.hpp"
#include "knowledge/pools.hpp"

namespace cuwhy {
namespace {

// A killed probe can leave half a line, and a driver can print lines of its own.
template <typename T>
std::optional<T> last_whole_line(const ChildOutput& output) {
  const std::vector<std::string_view> lines = split_lines(output.text);
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (Result<T> value = load_line<T>(*line)) return std::move(*value);
  }
  return std::nullopt;
}

}  // namespace

Prober::Prober(const Host& host, Environment settings, std::chrono::milliseconds deadline)
    : host_(host), settings_(std::move(settings)), deadline_(deadline) {}

ChildRequest Prober::request(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {host_.own_executable(), "__probe"});
  Environment environment = host_.environment();
  std::erase_if(environment,
                [](const auto& entry) { return entry.first.starts_with("CUDA_") || entry.first == "LD_LIBRARY_PATH"; });
  for (const auto& [name, value] : settings_) {
    if (name.starts_with("CUDA_") || name == "LD_LIBRARY_PATH") environment[name] = value;
  }
  // A probe leaves nothing in the user's log or compilation cache, and its kernel is PTX.
  for (const char* name : {"CUDA_LOG_FILE", "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"}) environment.erase(name);
  environment["CUDA_CACHE_DISABLE"] = "1";
  return {std::move(arguments), std::move(environment), deadline_};
}

void Prober::add_devices(const Machine& machine) {
  std::vector<std::string> arguments{"devices"};
  for (const DeviceNode& node : machine.device_nodes.value_or({})) arguments.push_back(node.path);
  requests_.push_back(request(std::move(arguments)));
  variations_.emplace_back();
}

void Prober::add_driver(Variation variation, const std::string& library, bool run_kernels) {
  ChildRequest child =
      request({run_kernels ? "kernels" : "start", variation == Variation::WslLibrary ? wsl_driver : library});
  if (variation == Variation::RaisedLimit) child.command.emplace_back("raise-limit");
  if (variation == Variation::AllDevices) child.environment.erase("CUDA_VISIBLE_DEVICES");
  if (variation == Variation::NoMps) child.environment["CUDA_MPS_PIPE_DIRECTORY"] = "/nonexistent";
  requests_.push_back(std::move(child));
  variations_.emplace_back(variation);
}

void Prober::finish(Facts& facts) {
  const std::vector<ChildOutput> outputs = host_.run_children(std::exchange(requests_, {}));
  const std::vector<std::optional<Variation>> variations = std::exchange(variations_, {});
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (!variations[index]) {
      merge_devices(outputs[index], facts.machine);
      continue;
    }
    Probe probe = last_whole_line<Probe>(outputs[index]).value_or(Probe{.unfinished_call = "its own start"});
    probe.variation = *variations[index];
    probe.timed_out = outputs[index].timed_out;
    probe.process.library_path = variable(settings_, "LD_LIBRARY_PATH").value_or("");
    for (Failure& failure : probe.process.failures) failure.environment = settings_;
    facts.probes.push_back(std::move(probe));
  }
}

void Prober::merge_devices(const ChildOutput& output, Machine& machine) const {
  const std::optional<Machine> seen = last_whole_line<Machine>(output);
  if (!seen) {
    machine.nvml = Observed<Nvml>::unknown("NVML did not answer");
    return;
  }
  machine.device_nodes = machine.device_nodes.map([&seen](std::vector<DeviceNode> nodes) {
    const std::vector<DeviceNode> tried = seen->device_nodes.value_or({});
    for (std::size_t index = 0; index < std::min(nodes.size(), tried.size()); ++index) {
      nodes[index].open_error = tried[index].open_error;
    }
    return nodes;
  });
  machine.nvml = seen->nvml.map([&](Nvml nvml) {
    // NVML gives the host's process ids, which mean something else in a container.
    if (!machine.container.is_absent()) return nvml;
    for (ManagedGpu& gpu : nvml.gpus) {
      for (GpuUser& user : gpu.users) {
        user.name = trim(host_.read_file("/proc/" + std::to_string(user.pid) + "/comm").value_or(""));
        const std::string_view owner =
            pool_owner(host_.read_file("/proc/" + std::to_string(user.pid) + "/maps").value_or(""));
        if (owner == "JAX" || owner == "TensorFlow") user.framework = owner;
      }
    }
    return nvml;
  });
}

}  // namespace cuwhy

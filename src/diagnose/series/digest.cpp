#include "diagnose/series/digest.hpp"

#include <fmt/format.h>

#include "base/phrase.hpp"
#include "knowledge/launchers.hpp"
#include "rules/evidence/machine.hpp"
#include "triage/attribution.hpp"

namespace cuwhy {

const RunDigest& SeriesBuilder::add(std::string name, const Facts& facts, const Diagnosis& diagnosis) {
  RunDigest& run = series_.runs.emplace_back();
  const std::optional<Diagnosis::FirstError>& error = diagnosis.first_error;
  const std::optional<int> rank = error && error->rank ? error->rank : facts.identity.rank;
  const bool is_in_job = rank && !series_.is_repeat;
  run.name = is_in_job ? fmt::format("rank {} on {}", *rank, facts.identity.host) : std::move(name);
  if (diagnosis.has(Severity::Error)) run.cause = id_of(diagnosis.findings.front().cause);
  run.was_terminated = is_in_job && facts.run && facts.run->was_terminated() && !error;
  run.failed = !run.was_terminated && (!run.cause.empty() || (facts.run && facts.run->failed()));
  if (is_in_job) add_property(run, "the host", "the host is " + facts.identity.host);
  const Identity& maker = facts.identity;
  if (!series_.is_repeat && makers_.insert({maker.user, maker.home, maker.host}).second)
    series_.makers.push_back({maker.user, maker.home, maker.host});
  add_machine(run, facts);
  if (!facts.run) return run;

  if (run.failed) run.failed_at = facts.run->started_on_calendar + (error ? error->seconds : facts.run->seconds);
  run.measures = facts.conditions.measures;
  add_variables(run, "the environment", facts.run->environment);
  if (series_.is_repeat) add_property(run, "new kernel-log lines", "");
  for (const std::string& line : facts.run->kernel_log)
    add_property(run, "new kernel-log lines", "the kernel logged " + code(line));
  for (const Process& process : facts.run->processes) add_process(run, process);
  return run;
}

void SeriesBuilder::add_process(RunDigest& run, const Process& process) {
  const std::string order = "the order of forks and first CUDA calls";
  add_property(run, order, "");
  if (process.forked_after_init) {
    const std::optional<Evidence> place = locate("", process.init_stack);
    add_property(
        run, order,
        "CUDA was started before a fork" + (place ? ", at " + std::string(before(place->text, "; build with")) : ""));
  }
  if (process.driver) add_property(run, "libcuda", "libcuda is " + process.driver->path);
  if (!process.libraries.empty()) {
    add_property(run, "the libraries loaded", "");
    add_variables(run, "the variables that CUDA read", process.init_environment);
  }
  for (const std::string& library : process.libraries)
    add_property(run, "the libraries loaded", code(library) + " is loaded");

  if (process.free_bytes_at_start != 0)
    run.measures.emplace("free GPU memory in MiB", static_cast<double>(process.free_bytes_at_start >> 20U));
}

void SeriesBuilder::add_variables(RunDigest& run, const std::string& group, const Environment& variables) {
  add_property(run, group, "");
  for (const auto& [name, value] : variables) {
    if (!is_rank_variable(name)) add_property(run, group, fmt::format("`{}={}`", name, value));
  }
}

void SeriesBuilder::add_machine(RunDigest& run, const Facts& facts) {
  const auto add_setting = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) add_property(run, name, fmt::format("{} is {}", name, value));
  };
  const Machine& machine = facts.machine;
  for (const auto& [name, value] : facts.conditions.settings) add_setting(name, value);
  add_setting("the kernel", machine.kernel_release);
  add_setting("the system", machine.system);
  if (machine.module.known()) add_setting("the kernel module", machine.module->version);
  if (!machine.container.is_unknown()) add_setting("the container", machine.container.value_or("none"));
  for (const ManagedGpu& gpu : managed_gpus(machine)) {
    add_setting("a GPU", gpu.name);
    add_setting("the compute mode", gpu.compute_mode);
  }
  if (machine.nvml.known()) add_setting("the number of GPUs", std::to_string(managed_gpus(machine).size()));
  const Probe* probe = facts.run ? nullptr : facts.probe(Variation::None);
  if (probe != nullptr && probe->process.driver) add_setting("libcuda", probe->process.driver->real_path);
}

void SeriesBuilder::add_property(RunDigest& run, const std::string& group, const std::string& text) {
  const auto [entry, is_new] =
      indices_.try_emplace({group, text}, static_cast<std::uint32_t>(series_.properties.size()));
  if (is_new) series_.properties.push_back({group, text});
  add_once(run.properties, entry->second);
}

}  // namespace cuwhy

#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_invalid_device_ordinal(const Symptom& symptom) {
  if (!symptom.has_status({status::invalid_device})) return {};
  // While CUDA starts, this status seldom comes from an index.
  if (symptom.before_start()) return symptom.is_quoted() ? Verdict(possible().cite({Clue::VisibleDevices})) : Verdict();
  const Failure& failure = symptom.failure;
  std::optional<std::int64_t> wanted;
  std::optional<std::int64_t> count = symptom.process->device_count;
  const auto* call = failure.as<CallFailure>();
  for (const Argument& argument : call != nullptr ? call->arguments : std::vector<Argument>()) {
    if (one_of<std::string_view>(argument.name, {"device", "peer"}))
      wanted = std::max(wanted, parse_integer(argument.value));
  }
  // The runtime refuses the index by itself, and only the log tells.
  for (const std::string& line : failure.messages) {
    if (!line.starts_with("Invalid device number ")) continue;
    wanted = leading_integer(after(line, "number "));
    if (const std::optional<std::int64_t> last = leading_integer(after(line, " 0 to "))) count = *last + 1;
  }
  const bool out_of_range = wanted && count && (*wanted < 0 || *wanted >= *count);

  if (wanted && count && !out_of_range) return {};

  const std::string seen = count ? counted(static_cast<std::uint64_t>(*count), "GPU") : "";
  Explanation finding = proven_if(
      out_of_range, out_of_range
                        ? fmt::format("the program asks for GPU {}, but it sees {}, numbered from 0", *wanted, seen)
                        : "the program asks for a GPU that it cannot see");
  if (symptom.stage == Stage::Context && symptom.is_quoted()) finding.confidence = Confidence::Possible;
  if (!out_of_range && count) finding.add("found", "it sees " + seen);
  if (const std::optional<std::string> visible = symptom.setting("CUDA_VISIBLE_DEVICES")) {
    finding.add("note", code("CUDA_VISIBLE_DEVICES=" + *visible) + " renumbers the GPUs that it lists from 0");
  }
  for (const char* name : {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (!wanted || symptom.setting(name) != std::to_string(*wanted) || !finding.fixes.empty()) continue;
    finding.add("found", fmt::format("this is local rank {}", *wanted), name);
    finding.fix("start at most one rank for each visible GPU on a machine");
  }
  if (finding.fixes.empty()) finding.fix(count == 1 ? "use device 0" : "use an index below the device count");
  return finding.cite({Clue::VisibleDevices});
}

}  // namespace

extern constinit const Rule invalid_device_ordinal{
    .page = {.cause = Cause::InvalidDeviceOrdinal,
             .summary = "the program asks for a GPU that it cannot see",
             .explanation =
                 "Visible GPUs are numbered from 0, whatever `CUDA_VISIBLE_DEVICES` calls them: with "
                 "`CUDA_VISIBLE_DEVICES=3` the only valid index is 0. The same error comes from starting more "
                 "ranks on a machine than it has GPUs.",
             .remedy = "Use indices below the device count, and start one rank for each visible GPU.",
             .check = "echo \"[${CUDA_VISIBLE_DEVICES-unset}]\"; nvidia-smi -L",
             .check_on_windows = "cmd /c \"set CUDA_VISIBLE_DEVICES & nvidia-smi -L\""},
    .check = check_invalid_device_ordinal};

}  // namespace cuwhy::rules

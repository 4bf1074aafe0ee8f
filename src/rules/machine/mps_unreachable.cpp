#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_mps_unreachable(const Symptom& symptom) {
  const bool cured = symptom.before_start() && symptom.cured_by(Variation::NoMps);
  const bool said_so =
      symptom.has_status({status::mps_connection_failed, status::mps_rpc_failure, status::mps_server_not_ready});
  if (!cured && !said_so) {
    const bool fits = symptom.stage == Stage::Init || symptom.has_status({status::device_unavailable});
    return fits && symptom.mentions(Clue::Mps) ? Verdict(possible().cite({Clue::Mps})) : Verdict();
  }
  const Observed<std::string>& pipe = symptom.machine().mps_control_pipe;
  Explanation finding =
      proven_if(cured || pipe.known(), "CUDA tries to use the Multi-Process Service, whose daemon does not serve it");
  if (pipe.known()) finding.add("found", "an MPS control pipe", *pipe);
  if (cured) finding.add("tried", "CUDA starts when it is kept from seeing that pipe");
  finding.fix("to run without MPS, point CUDA at a folder with no pipe",
              SetVariable{"CUDA_MPS_PIPE_DIRECTORY", "/nonexistent"});
  finding.fix("or restart the daemon as the user who runs the program",
              RunCommand{"echo quit | nvidia-cuda-mps-control; nvidia-cuda-mps-control -d"});
  return finding.cite({Clue::Mps});
}

}  // namespace

extern constinit const Rule mps_unreachable{
    .page = {.cause = Cause::MpsUnreachable,
             .summary = "CUDA finds an MPS pipe, but gets no service from the daemon",
             .explanation =
                 "When the MPS pipe directory holds a `control` pipe, every CUDA program becomes a client of the "
                 "Multi-Process Service. If the daemon has died, belongs to another user or runs outside the "
                 "container, CUDA reports 805.",
             .remedy = "Restart the daemon as the right user, or stop it and clear its directory.",
             .check = "ls -l \"${CUDA_MPS_PIPE_DIRECTORY:-/tmp/nvidia-mps}\"; pgrep -a nvidia-cuda-mps"},
    .check = check_mps_unreachable,
    .needs = {.facts = {Fact::Machine, Fact::FreshStart, Fact::StartWithoutMps},
              .at = {Stage::Init},
              .after = {status::mps_connection_failed, status::mps_rpc_failure, status::mps_server_not_ready}}};

}  // namespace cuwhy::rules

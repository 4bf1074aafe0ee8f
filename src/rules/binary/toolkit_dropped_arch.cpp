#include "knowledge/releases.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

Verdict check_toolkit_dropped_arch(const Symptom& symptom) {
  if (!symptom.is(Problem::UnsupportedArchitecture)) return {};
  const int asked = refused_architecture(symptom);
  const std::optional<int> last = last_toolkit_for_gpu(asked);
  if (asked == 0 || !last || (toolkit_in(symptom) != 0 && toolkit_in(symptom) < first_cuda_for_gpu(asked))) return {};
  return likely()
      .cite({Clue::Toolkit, Clue::Gpu})
      .add("note", fmt::format("CUDA {} was the last to build for sm_{}", cuda_text(asked < 30 ? 8000 : *last), asked));
}

}  // namespace

extern constinit const Rule toolkit_dropped_arch{
    .page = {.cause = Cause::ToolkitDroppedArch,
             .summary = "the build asks for an architecture that this toolkit has dropped",
             .explanation =
                 "Each major release removes old GPUs: CUDA 11 dropped sm_30, CUDA 12 sm_35 and sm_37, and CUDA 13"
                 " everything before sm_75. An old build script that lists them fails with the same message as a "
                 "toolkit that is too old.",
             .remedy = "Remove that architecture from the build's list. Use an older toolkit only if the GPU itself is "
                       "that old.",
             .check = "nvcc --list-gpu-arch"},
    .check = check_toolkit_dropped_arch};

}  // namespace cuwhy::rules

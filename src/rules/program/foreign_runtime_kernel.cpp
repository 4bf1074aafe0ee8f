#include "knowledge/libraries.hpp"
#include "rules/evidence/text.hpp"
#include "rules/rule.hpp"

namespace cuwhy::rules {
namespace {

// Every NVIDIA library has a runtime of its own, and the files of a folder need not meet in one process.
Verdict note_several_runtimes(const Inspection& inspection) {
  const std::vector<Binary>& binaries = inspection.binaries;
  for (const Binary& named : binaries) {
    if (named.role != Role::Named) break;
    if (named.format != "ELF" && named.format != "PE") continue;
    std::vector<std::string> holders;
    for (const Binary& binary : binaries) {
      const bool has_own =
          binary.has_runtime && !is_nvidia_library(binary.path) && (&binary == &named || !binary.code.empty());
      if (binary.origin != named.path) continue;
      if (has_own) add_once(holders, "inside " + code(file_name(binary.path)));
      for (const Dependency& library : binary.dependencies) {
        if (is_runtime_library(library.name) && !library.is_opened_later && binary.product.empty())
          add_once(holders, code(library.name));
      }
    }
    if (holders.size() < 2) continue;
    Explanation finding = proven(fmt::format("{} and its libraries hold {} copies of the CUDA runtime",
                                             code(file_name(named.path)), holders.size()));
    finding.severity = Severity::Note;
    finding.add("found", listed(holders, 4));
    finding.add("note", "this matters only if one of them is asked about another's kernels, as in a captured graph");
    return finding;
  }
  return {};
}

Verdict check_foreign_runtime_kernel(const Symptom& symptom) {
  if (const FileReview* files = symptom.all_files()) return note_several_runtimes(files->inspection);
  const Failure& failure = symptom.failure;
  const std::string owner = failure.is<CallFailure>() ? failure.as<CallFailure>()->owner : "";
  if (owner.empty()) {
    // A recording would have shown the kernel's owner.
    constexpr int missing_configuration = 52;
    if (!symptom.is_quoted() || !symptom.has_status({status::invalid_device_function, missing_configuration}))
      return {};
    const bool has_several = symptom.mentions(Clue::SeveralRuntimes);
    if (symptom.has_status({missing_configuration})) return likely_if(has_several).cite({Clue::SeveralRuntimes});
    if (contains(failure.call, "Graph") || symptom.says({"kernelnode"}) ||
        contains(symptom.value_of(Clue::Graph), "kernelnode"))
      return likely()
          .cite({Clue::Graph})
          .add("note",
               "the node's kernel belongs to the runtime inside the library that launched it; the architecture is not "
               "the problem");
    if (!has_several && !symptom.mentions(Clue::Graph)) return {};
    return likely_if(has_several && !gpu_is_out_of_range(symptom)).cite({Clue::SeveralRuntimes, Clue::Graph});
  }
  // In a stripped program, nothing but the way in which it found the driver's function shows that a runtime asked.
  const bool runtime_asked = failure.was_reported || std::ranges::any_of(failure.stack, [](const Frame& frame) {
                               return frame.function.starts_with("cudaGraph") || is_runtime_library(frame.module);
                             });
  Explanation finding = proven_if(
      runtime_asked, fmt::format("this graph node's kernel belongs to {}, not to the CUDA runtime that was asked",
                                 code(file_name(owner))));
  finding.add("kernel",
              failure.subject().empty() ? "its name is unknown" : code(short_function_name(failure.subject())), owner);
  if (!failure.stack.empty())
    finding.add("asked", "the runtime in " + code(file_name(failure.stack.front().module)) +
                             ", which knows only its own kernels");
  finding.add("note",
              "another copy of the runtime, or the driver API, loaded this one; no architecture flag will help");
  finding.fix(
      "read and change such nodes through the driver: `cuGraphKernelNodeGetParams` and "
      "`cuGraphExecKernelNodeSetParams` "
      "with -lcuda, or `cuwhy::Kernel` from <cuwhy/graph.hpp>");
  if (!is_nvidia_library(owner) && !is_framework_library(owner) && owner != symptom.process->executable)
    finding.fix("or build both with `-cudart shared`, for the same CUDA release");
  return finding;
}

}  // namespace

extern constinit const Rule foreign_runtime_kernel{
    .page = {.cause = Cause::ForeignRuntimeKernel,
             .summary = "a kernel that belongs to one copy of the CUDA runtime is used through another",
             .explanation =
                 "Libraries such as OpenCV and cuBLAS each link their own runtime, and a runtime knows only the "
                 "kernels that were registered with it. Asking yours about a graph node captured from theirs gives"
                 " \"invalid device function\", though the code suits the GPU. Changing architecture flags does "
                 "not help.",
             .remedy =
                 "Read and change such nodes with the driver API (`cuGraphKernelNodeGetParams`, "
                 "`cuGraphExecKernelNodeSetParams`) or `cuwhy/graph.hpp`, or link every module to one shared runtime.",
             .check = "ldd PROGRAM | grep cudart; cuwhy check PROGRAM",
             .check_on_windows = "cuwhy check PROGRAM"},
    .check = check_foreign_runtime_kernel,
    .supersedes = {Cause::NoKernelImage}};

}  // namespace cuwhy::rules

#include "formats/gpu_message.hpp"

#include "base/text.hpp"
#include "formats/log/patterns.hpp"

namespace cuwhy {

std::string gpu_library_words(std::string_view message) {
  static const Pattern opening(
      R"(cuda (?:error|out of memory|driver|runtime|initiali[sz]ation|unknown error|kernel|failure|call)|cuda_error_|)"
      R"((?-i:cudaError)|\bcu(?:blas|dnn|fft|rand|solver|sparse)(?:_[a-z_]+| error)|\bnccl (?:error|communicator)|)"
      R"(triton error|cannot re-initialize cuda|no cuda |found no nvidia|the nvidia driver|resource_exhausted|)"
      R"(out of memory|(?:\w+ (?:was |is )?)?(?:not (?:compiled|built|linked)|compiled without) .{0,20}(?:cuda|gpu)|)"
      R"(cuda-enabled jaxlib|in cpu-only|(?-i:[\w./+-]*\.(?:so[\d.]*|dll)\b))");
  // The allowed words are prose, numbers, the names of CUDA's functions and statuses, and the paths of libraries.
  static const Pattern allowed(
      R"((?-i)^["('`\[]*(?:[A-Za-z][a-z]{0,17}(?:[-'][A-Za-z][a-z]{0,17})*|[A-Z]{1,12}s?(?:-[a-z]{1,12})?|[KMGT]iB|)"
      R"([\d.,]{1,16}(?:[KMGT]i?B)?|[A-Z]+(?:_[A-Z\d]{1,16})+|(?:cu|nccl|nv|_Z|__|sm_|compute_|Py)\w*|)"
      R"([A-Z][A-Za-z]*Error|[\w./+-]*\.(?:so[\d.]*|dll))[")'`\].,:;!?]*$)");
  const std::optional<PatternMatch> start = opening.find(message);
  if (!start) return {};
  std::vector<std::string> words;
  for (const std::string_view word : split_words(message.substr(start->begin))) {
    if (!allowed.found_in(word)) {
      words.emplace_back("...");
      break;
    }
    words.emplace_back(word);
  }
  return join(words, " ");
}

}  // namespace cuwhy

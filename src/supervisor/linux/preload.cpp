#include "supervisor/linux/preload.hpp"

#include <fmt/format.h>

#include "base/path.hpp"
#include "base/text.hpp"
#include "loader/glibc_search.hpp"

namespace cuwhy {
namespace {

constexpr std::string_view recorder_name = "libcuwhy-recorder.so";

// Beside the executable, or where an install puts it.
std::string find_recorder(const Host& host) {
  const std::string folder = folder_of(host.own_executable());
  const std::string installed = join_path(join_path(folder_of(folder), "lib/cuwhy"), recorder_name);
  const std::string beside = join_path(folder, recorder_name);
  return !host.exists(beside) && host.exists(installed) ? installed : beside;
}

// Another CPU's loader would complain about the recorder.
bool is_for_another_cpu(const Host& host, const std::string& program_path) {
  const Result<Requester> program = read_requester(host, program_path);
  const Result<Requester> own = read_requester(host, host.own_executable());
  return program && own && program->linkage.target != own->linkage.target;
}

}  // namespace

Result<Preload> prepare_preload(const Host& host, const std::string& program_path) {
  if (is_for_another_cpu(host, program_path)) return Error{"it is built for another CPU or word size"};
  const std::string recorder = find_recorder(host);
  Result<std::unique_ptr<PreloadPath>> path = PreloadPath::create(recorder);
  if (!path) return Error{fmt::format("cuwhy's recorder {} cannot be read ({})", recorder, path.error().message)};

  const Environment inherited = host.environment();
  const std::string inherited_preloads = variable(inherited, "LD_PRELOAD").value_or("");
  // The user's own libraries stay first. An outer cuwhy's recorder gives way to this one.
  std::vector<std::string> preloads;
  for (const std::string_view entry : split(inherited_preloads, " :")) {
    if (!entry.empty() && file_name(entry) != recorder_name) preloads.emplace_back(entry);
  }
  preloads.push_back((*path)->entry());
  std::string asan_options = variable(inherited, "ASAN_OPTIONS").value_or("");
  asan_options += asan_options.empty() ? "verify_asan_link_order=0" : ":verify_asan_link_order=0";
  return Preload{{{"LD_PRELOAD", join(preloads, ":")}, {"ASAN_OPTIONS", asan_options}}, std::move(*path)};
}

}  // namespace cuwhy

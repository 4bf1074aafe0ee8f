#include "loader/windows_search.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "formats/pe/pe_file.hpp"
#include "knowledge/libraries.hpp"
#include "knowledge/products.hpp"

namespace cuwhy {
namespace {

std::vector<std::string> windows_system_folders(const Host& host) {
  if (!host.is_windows()) return {};
  const std::string root = variable(host.environment(), "SYSTEMROOT").value_or("C:\\Windows");
  return {join_path(root, "System32"), root};
}

SearchStep try_windows_folder(const Host& host, const std::string& via, const std::string& folder,
                              const std::string& name, const std::string& cpu) {
  // Windows ignores case, so one look-up is enough. Other systems must list the folder and compare every name.
  const std::vector<std::string> entries =
      host.is_windows() ? std::vector<std::string>(host.exists(join_path(folder, name)) ? 1 : 0, name)
                        : host.list_folder(folder).value_or({});
  for (const std::string& entry : entries) {
    if (lower_case(entry) != lower_case(name)) continue;
    const std::string path = join_path(folder, entry);
    const Result<Bytes> bytes = host.open_file(path);
    const Result<std::string> its_cpu = bytes ? reading([&bytes] { return PeFile(*bytes).cpu(); }) : bytes.error();
    return {via, path, !its_cpu || *its_cpu == cpu ? SearchStep::Outcome::Found : SearchStep::Outcome::Unusable};
  }
  return {via, join_path(folder, name), SearchStep::Outcome::Missing};
}

}  // namespace

std::vector<SearchStep> windows_search(const Host& host, const std::string& name, const std::string& first,
                                       const std::string& cpu) {
  // The search starts in the folder of `first`, not in the folder of the DLL that asks.
  std::vector<SearchStep> steps{
      try_windows_folder(host, "the folder of " + file_name(first), folder_of(first), name, cpu)};
  for (const std::string& folder : windows_system_folders(host))
    steps.push_back(try_windows_folder(host, "Windows's own folders", folder, name, cpu));
  steps.push_back(try_windows_folder(host, "the current folder", ".", name, cpu));
  for (const std::string& folder : path_folders(host))
    steps.push_back(try_windows_folder(host, "PATH", folder, name, cpu));
  return steps;
}

bool is_part_of_windows(const Host& host, const std::string& name) {
  if (!host.is_windows()) return is_windows_system_library(name);
  if (starts_with_any(lower_case(name), {"api-ms-", "ext-ms-", "python3"})) return true;
  return !is_nvidia_library(name) && host.exists(join_path(windows_system_folders(host).front(), name));
}

std::vector<std::string> path_folders(const Host& host) {
  const std::string path = variable(host.environment(), "PATH").value_or("");
  std::vector<std::string> folders;
  for (const std::string_view folder : split(path, host.is_windows() ? ";" : ":;")) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace cuwhy

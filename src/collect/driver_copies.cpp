#include "collect/driver_copies.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "loader/windows_search.hpp"

namespace cuwhy {
namespace {

const std::string driver_soname = "libcuda.so.1";

// Where container runtimes, WSL, NixOS, Debian and Jetson put the driver.
constexpr std::array usual_driver_folders{"/usr/local/nvidia/lib64",
                                          "/usr/lib/wsl/lib",
                                          "/run/opengl-driver/lib",
                                          "/.singularity.d/libs",
                                          "/usr/lib64-nvidia",
                                          "/usr/lib64/nvidia",
                                          "/usr/lib/x86_64-linux-gnu/nvidia/current",
                                          "/usr/lib/aarch64-linux-gnu/nvidia",
                                          "/usr/lib/aarch64-linux-gnu/tegra"};

DriverCopy describe_copy(const Host& host, const std::string& path, const std::string& found_by) {
  DriverCopy copy{.path = path, .real_path = host.real_path(path).value_or(path), .found_by = found_by};
  copy.size = host.status(path).value_or({}).size;
  const std::string suffix(after(file_name(copy.real_path), "libcuda.so."));
  // Only a suffix such as 550.54.15 is a driver version: Tegra and WSL call every driver libcuda.so.1.1.
  if (const std::optional<Version> version = Version::parse(suffix); version && version->part(0) >= 100)
    copy.version = suffix;
  return copy;
}

std::vector<Requester> requester_chain(const Host& host, const Process& process, const std::string& requester) {
  std::vector<Requester> chain;
  for (const std::string& path : {requester, process.executable}) {
    if (path.empty() || (!chain.empty() && chain.back().path == path)) continue;
    if (Result<Requester> file = read_requester(host, path)) chain.push_back(std::move(*file));
  }
  if (chain.empty()) {
    const Result<Requester> own = read_requester(host, host.own_executable());
    chain.push_back({.linkage = {.target = own ? own->linkage.target : ElfTarget{}}});
  }
  return chain;
}

std::vector<DriverCopy> find_windows_copies(const Host& host, Process& process) {
  std::vector<DriverCopy> copies;
  for (const SearchStep& step :
       windows_search(host, host.driver_name(), process.executable.empty() ? host.own_executable() : process.executable,
                      "x86-64")) {
    if (step.outcome == SearchStep::Outcome::Found) copies.push_back(describe_copy(host, step.path, step.via));
  }
  if (!process.driver) return copies;
  process.driver = describe_copy(host, process.driver->path, "");
  const auto same = std::ranges::find(copies, process.driver->real_path, &DriverCopy::real_path);
  if (same != copies.end()) process.driver = *same;
  return copies;
}

const SearchStep* first_found(const std::vector<SearchStep>& steps) {
  const auto found = std::ranges::find(steps, SearchStep::Outcome::Found, &SearchStep::outcome);
  return found != steps.end() ? &*found : nullptr;
}

}  // namespace

std::vector<DriverCopy> find_driver_copies(const Host& host, Process& process, const std::string& requester) {
  if (host.is_windows()) return find_windows_copies(host, process);
  GlibcSearch search(host, process.library_path);
  const std::vector<Requester> chain = requester_chain(host, process, requester);
  std::vector<DriverCopy> copies;
  const auto add = [&](const std::string& path, const std::string& found_by) {
    DriverCopy copy = describe_copy(host, path, found_by);
    if (std::ranges::count(copies, copy.real_path, &DriverCopy::real_path) == 0) copies.push_back(std::move(copy));
  };
  for (const SearchStep& step : search.steps(driver_soname, chain)) {
    if (step.outcome == SearchStep::Outcome::Found) add(step.path, step.via);
  }
  for (const char* folder : usual_driver_folders) {
    if (host.exists(join_path(folder, driver_soname))) add(join_path(folder, driver_soname), "");
  }

  if (process.driver) {
    // The process may have asked for libcuda.so, which has a search of its own.
    DriverCopy loaded = describe_copy(host, process.driver->path, "");
    const std::vector<SearchStep> steps = search.steps(file_name(loaded.path), chain);
    const SearchStep* found = first_found(steps);
    if (found != nullptr && host.real_path(found->path).is(loaded.real_path)) {
      loaded.found_by = found->via;
      loaded.path = found->path;
    }
    process.driver = std::move(loaded);
  }
  return copies;
}

}  // namespace cuwhy

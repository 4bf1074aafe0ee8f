#include "host/linux/preload_path.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>

#include "base/path.hpp"
#include "base/text.hpp"
#include "host/host.hpp"
#include "host/linux/descriptor.hpp"

namespace cuwhy {
namespace {

// LD_PRELOAD splits on spaces and colons, and expands dollar signs.
bool fits_in_preload(std::string_view path) {
  return path.starts_with('/') && path.find_first_of(" \t\n:$") == std::string_view::npos;
}

// A musl program dies on a library built for glibc, but passes over one that it cannot find. Only glibc expands $LIB,
// so only glibc finds its way through this detour. The path of libc itself shows whether the detour works here.
std::string hidden_from_musl(const std::string& path) {
  const std::string detour = "/$LIB/../../../..";
  Dl_info libc{};
  const bool works = dladdr(gnu_get_libc_version(), &libc) != 0 &&
                     dlopen((detour + libc.dli_fname).c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  return works ? detour + path : path;
}

bool is_in_any_environment(std::string_view text) {
  const Host& host = system_host();
  return std::ranges::any_of(host.list_folder("/proc").value_or({}), [&](const std::string& name) {
    return is_digit(name.front()) && contains(host.read_file("/proc/" + name + "/environ").value_or(""), text);
  });
}

}  // namespace

Result<std::unique_ptr<PreloadPath>> PreloadPath::create(const std::string& library) {
  if (access(library.c_str(), R_OK) != 0) return Error{last_error_text()};
  auto path = std::make_unique<PreloadPath>();
  if (!fits_in_preload(library)) {
    const std::string temporary = variable(system_host().environment(), "TMPDIR").value_or("");
    std::string folder = (fits_in_preload(temporary) ? temporary : "/tmp") + "/cuwhy-XXXXXX";
    if (mkdtemp(folder.data()) != nullptr) path->link_ = join_path(folder, file_name(library));
    // A child may drop its privileges.
    if (path->link_.empty() || chmod(folder.c_str(), 0755) != 0 || symlink(library.c_str(), path->link_.c_str()) != 0)
      return Error{"its path needs a link in " + folder_of(folder) + ": " + last_error_text()};
  }
  path->entry_ = hidden_from_musl(path->link_.empty() ? library : path->link_);
  return path;
}

PreloadPath::~PreloadPath() {
  if (link_.empty() || is_in_any_environment(link_)) return;
  unlink(link_.c_str());
  rmdir(folder_of(link_).c_str());
}

}  // namespace cuwhy

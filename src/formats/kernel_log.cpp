#include "formats/kernel_log.hpp"

#include "base/phrase.hpp"
#include "base/text.hpp"

namespace cuwhy {

std::optional<KernelLogLine> read_kernel_log_line(std::string_view line) {
  if (!contains_any(line, {"NVRM:", "nvidia-uvm:", "nvidia_uvm:", "nvidia:", "Loading of unsigned module is rejected",
                           "Loading of module with unavailable key is rejected"})) {
    return std::nullopt;
  }
  KernelLogLine entry;
  if (line.starts_with('<')) line = after(line, ">");  // skips the log priority, such as <4>
  if (line.starts_with('[') && contains(line, "]")) {
    const std::string_view time = trim(before(line.substr(1), "]"));
    entry.seconds = static_cast<double>(parse_integer(before(time, ".")).value_or(0)) +
                    static_cast<double>(parse_integer(after(time, ".")).value_or(0)) / 1e6;
    line = after(line, "]");
  }
  entry.text = shortened(trim(line), 300);
  const std::int64_t xid = leading_integer(trim(after(after(line, "NVRM: Xid"), "):"))).value_or(0);
  entry.xid = xid > 0 && xid < 1000 ? static_cast<int>(xid) : 0;
  return entry;
}

}  // namespace cuwhy

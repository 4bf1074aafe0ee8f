#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/verbs.hpp"
#include "host/input.hpp"

namespace cuwhy {

int explain_verb(const ExplainOptions& options) {
  const Host& host = system_host();
  if (options.files.empty() && input_is_terminal())
    print_message(fmt::format("paste the log, then press {} on an empty line",
                              host.is_windows() ? "Ctrl-Z and Enter" : "Ctrl-D"));
  const std::vector<std::string> paths = options.files.empty() ? std::vector<std::string>{"-"} : options.files;
  return print_text_facts(investigate_texts(host, paths), options.format);
}

}  // namespace cuwhy

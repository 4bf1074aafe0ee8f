#include "cli/output.hpp"
#include "cli/verbs.hpp"

namespace cuwhy {

int compare_verb(const CompareOptions& options) {
  return print_text_facts(investigate_reports(system_host(), options.paths), options.format);
}

}  // namespace cuwhy

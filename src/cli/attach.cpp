#include "cli/output.hpp"
#include "cli/verbs.hpp"
#include "diagnose/diagnose.hpp"
#include "investigate/investigate.hpp"

namespace cuwhy {

int attach_verb(const AttachOptions& options) {
  const Result<Facts> facts = investigate_process(system_host(), options.pid);
  if (!facts) return print_message(facts.error().message, exit_bad_input);
  return print_diagnosis(diagnose(*facts), *facts, options.format);
}

}  // namespace cuwhy

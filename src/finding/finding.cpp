#include "finding/finding.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace cuwhy {

bool Diagnosis::has(Severity severity) const { return std::ranges::count(findings, severity, &Finding::severity) > 0; }

std::string id_of(Cause cause) {
  static constexpr std::array names{
#define CUWHY_CAUSE(name, rule) #rule,
#include "finding/causes.inc"
#undef CUWHY_CAUSE
  };
  return replace_all(names.at(static_cast<std::size_t>(cause)), "_", "-");
}

std::string_view name_of(Severity severity) {
  return std::array{"error", "warning", "note"}.at(static_cast<std::size_t>(severity));
}

std::string_view name_of(Confidence confidence) {
  return std::array{"proven", "likely", "possible"}.at(static_cast<std::size_t>(confidence));
}

std::string_view name_of(Fit fit) {
  return std::array{"no-device-code", "native", "jit", "unknown", "partial", "fails"}.at(static_cast<std::size_t>(fit));
}

std::string_view name_of(Tried tried) {
  return std::array{"no", "worked", "failed"}.at(static_cast<std::size_t>(tried));
}

}  // namespace cuwhy

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace cuwhy {

using Environment = std::map<std::string, std::string, std::less<>>;

// Returns nullopt for an unset variable, because CUDA treats an empty value and an unset one differently.
inline std::optional<std::string> variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  if (found == environment.end()) return std::nullopt;
  return found->second;
}

}  // namespace cuwhy

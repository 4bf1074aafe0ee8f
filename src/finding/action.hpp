// What a fix does, as data. shell_wording.hpp turns it into a command, and `--prove` applies it.
#pragma once

#include <string>
#include <variant>

namespace cuwhy {

struct SetVariable {
  std::string name;
  std::string value;
};

struct UnsetVariable {
  std::string name;
};

// Puts a folder first in a search path.
struct PrependToPath {
  std::string name;
  std::string folder;
  bool is_known_to_be_set = false;
};

// Takes a folder out of a search path, which leaves `remainder`.
struct RemoveFromPath {
  std::string name;
  std::string folder;
  std::string remainder;
};

struct LiftAddressLimit {};

// Words in capitals, such as PROGRAM, are for the user to fill in.
struct RunCommand {
  std::string command;
  std::string on_windows;  // Empty if the same command serves there.
};

// The first alternative is for advice that only a person can follow.
using Action = std::variant<std::monostate, SetVariable, UnsetVariable, PrependToPath, RemoveFromPath, LiftAddressLimit,
                            RunCommand>;

}  // namespace cuwhy

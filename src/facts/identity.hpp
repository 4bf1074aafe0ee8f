#pragma once

#include <optional>
#include <string>

namespace cuwhy {

// Where the report was made. One for the public masks the names.
struct Identity {
  std::string user;
  std::string home;
  std::string host;
  bool on_windows = false;
  std::optional<int> rank;  // in a job of many processes
  std::string shell;        // the file name of $SHELL
};

}  // namespace cuwhy

// The report of one process in a folder that a whole job shares.
#pragma once

#include "base/result.hpp"
#include "facts/facts.hpp"

namespace cuwhy {

class FolderReport {
 public:
  // Creates the folder, and picks a name that no other host or process on a shared disk will.
  static Result<FolderReport> choose(const std::string& folder, const Identity& identity);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path() const;

  // Whether no other rank of this job has printed this news. The first one says so in its report's name, so the report
  // must have been saved. Two ranks that ask at the same instant can both be told yes.
  bool is_first_with(const std::string& news);

 private:
  [[nodiscard]] std::string first_name_with(const std::string& mark) const;

  std::string folder_;
  std::string stem_;
};

}  // namespace cuwhy

#pragma once

#include <map>
#include <set>

#include "facts/facts.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

// Reduces each run to what could tell it from the others, so that thousands fit in memory.
class SeriesBuilder {
 public:
  // A run fails by an error finding, or by its exit status. A rank is named as one, whatever `name` is.
  const RunDigest& add(std::string name, const Facts& facts, const Diagnosis& diagnosis);
  [[nodiscard]] Series& series() { return series_; }

 private:
  void add_property(RunDigest& run, const std::string& group, const std::string& text);
  void add_variables(RunDigest& run, const std::string& group, const Environment& variables);
  void add_process(RunDigest& run, const Process& process);
  void add_machine(RunDigest& run, const Facts& facts);

  Series series_;
  std::set<std::array<std::string, 3>> makers_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> indices_;
};

}  // namespace cuwhy

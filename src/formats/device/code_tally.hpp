// Sorts a file's units into groups, opening as few images as the verdicts need.
#pragma once

#include <map>

#include "formats/device/fatbin.hpp"
#include "formats/device/images.hpp"

namespace cuwhy {

class CodeTally {
 public:
  // Skips kernel names, and assumes that units after the first 64 hold code. This suits a library that is judged by the
  // share of its units that run, where a few empty units change nothing.
  void count_only() { by_share_ = true; }

  void add(const Fatbin& fatbin, Placement placement);
  void add(const ImageContents& contents, Placement placement);

  // Kernel names are read only if some units could run where others cannot.
  std::vector<CodeGroup> finish();
  [[nodiscard]] int compiler() const { return compiler_; }

 private:
  struct Tally {
    CodeGroup group;
    std::vector<FatbinEntry> samples;
  };

  Tally& count(Placement placement, std::vector<Image> images, bool has_code);
  std::optional<ImageContents> open(const FatbinEntry& entry);

  std::map<std::tuple<Placement, std::vector<Image>, bool>, Tally> tallies_;
  bool by_share_ = false;
  std::uint64_t units_ = 0;
  int compiler_ = 0;
  bool looked_for_compiler_ = false;
};

}  // namespace cuwhy

// Which code runs on which GPU and driver. docs/check.md states these rules.
#pragma once

#include "facts/binary.hpp"
#include "finding/finding.hpp"

namespace cuwhy {

enum class Match { No, NotPromised, Yes };

// Whether the GPU can run the image, given a new enough driver.
Match image_matches(const Image& image, int capability);

enum class Obstacle { None, NoImage, PtxTooNew, Zstd, RuntimeTooNew, GpuTooNewForDriver, GpuDropped };

inline bool needs_newer_driver(Obstacle obstacle) {
  return obstacle == Obstacle::Zstd || obstacle == Obstacle::RuntimeTooNew || obstacle == Obstacle::GpuTooNewForDriver;
}

struct Assessment {
  Fit fit = Fit::NoDeviceCode;
  Obstacle obstacle = Obstacle::None;
  std::vector<const CodeGroup*> troubled;  // the groups that fail, or else those that are compiled or unknown
  std::string doubt;                       // why it is unknown
  int ptx_version = 0;                     // the newest that must be compiled
  int cuda_needed = 0;                     // of the driver, for the file itself
};

// Without a driver, any will do.
Assessment assess(const Binary& binary, int capability, const std::optional<TargetDriver>& driver);

// The release that built its device code; 0 if nothing tells.
int compiler_of(const Binary& binary);

// The runtime that the file holds or links; 0 if it has none, or its release cannot be told.
int runtime_of(const Binary& binary);

// It holds units for particular GPUs and chooses among them, so a unit that cannot run is no failure.
bool chooses_its_units(const Binary& binary);

// "sm_75, sm_80, no PTX".
std::string describe_code(const std::vector<const CodeGroup*>& groups);
std::string describe_code(const Binary& binary);

}  // namespace cuwhy

// Reads zip files, including Python wheels.
#pragma once

#include <vector>

#include "base/bytes.hpp"

namespace cuwhy {

struct ZipMember {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t data_offset = 0;
  std::uint64_t packed_size = 0;
  std::uint32_t crc = 0;
  bool is_deflated = false;
  std::string problem;  // why the member cannot be opened; empty if it can
};

bool is_zip(const Bytes& bytes);

// Both functions throw DamagedData. `list_zip` leaves folders out.
std::vector<ZipMember> list_zip(const Bytes& zip);
Bytes open_zip_member(const Bytes& zip, const ZipMember& member);

}  // namespace cuwhy

// Finds the device code in a program or library. Throws DamagedData.
#pragma once

#include "formats/device/code_tally.hpp"
#include "formats/module_file.hpp"

namespace cuwhy {

// Visits each container, with its offset, where containers lie end to end as in .nv_fatbin or a .fatbin file.
void each_fatbin(const Bytes& bytes, const std::function<void(const Fatbin&, std::uint64_t)>& visit);

// Reads the fatbin sections and scans all other data too, because cuFFT keeps every kernel in .ldata.
void tally_device_code(const std::vector<Section>& sections, CodeTally& tally);

}  // namespace cuwhy

#include "symbols/device_lines.hpp"

namespace cuwhy {

// The Windows build has no reader of DWARF.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
Frame device_line(std::string /*cubin*/, const std::string& /*symbol*/, std::uint64_t /*address*/) { return {}; }

}  // namespace cuwhy

#pragma once

#include "base/bytes.hpp"

namespace cuwhy {

// Gives random access to a raw deflate stream in bounded memory, by restarting from the nearest saved state of the
// decompressor. A read that reaches the end checks the CRC. Reads throw DamagedData.
Bytes inflate_on_demand(Bytes deflated, std::uint64_t size, std::uint32_t crc);

}  // namespace cuwhy

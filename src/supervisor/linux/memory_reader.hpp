// Turns a ledger into facts.
#pragma once

#include "supervisor/linux/record_reader.hpp"

namespace cuwhy {

// Without `wants_holders`, they are read only if an allocation failed.
MemoryUse read_memory_use(const RecordReader& reader, const wire::Ledger& ledger, std::uint64_t launches,
                          bool wants_holders);

}  // namespace cuwhy

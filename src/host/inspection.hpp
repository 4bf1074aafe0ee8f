// Looking into other processes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cuwhy {

bool read_process_memory(int pid, std::uint64_t address, std::span<char> into);

// Returns `pid` followed by the ids of all its descendants.
std::vector<int> process_tree(int pid);

bool can_write_in(const std::string& folder);

}  // namespace cuwhy

// The fake GPU's memory.
#pragma once

#include <cstdint>

inline constexpr std::uint64_t total_memory = std::uint64_t{8} << 30U;

std::uint64_t free_memory();
// Gives the driver's status.
int take_memory(std::uint64_t* address, std::uint64_t bytes);
void give_back(std::uint64_t address);

// What torchrun, MPI and Slurm tell the processes that they start.
#pragma once

#include "base/environment.hpp"

namespace cuwhy {

std::optional<int> rank_in_job(const Environment& environment);
// Returns a name that all ranks of one job share, or "" if the launcher provides none.
std::string job_name(const Environment& environment);
// A rank variable, such as LOCAL_RANK, differs between the ranks of a job by design.
bool is_rank_variable(std::string_view name);

}  // namespace cuwhy

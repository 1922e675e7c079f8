#pragma once

#include <vector>

#include "reference/recomputer.hpp"

namespace corr::reference {

/// The exact mean over the job's members of some rows against some columns, row by row, computed on this thread. A
/// pair's scale says how much the mean can move if every member's value is off by what the promise allows.
std::vector<Pair> mean_of_members(const Job& job, Indices rows, Indices columns, Index memory_bytes);

}  // namespace corr::reference

#pragma once

#include <span>

#include "model/job.hpp"

namespace corr::cpu {

/// Gives pairs their exact p, unless their tile has done so. A pair's p has the same bits whichever others come with
/// it, which the passes of an FDR rely on.
void fill_in_p(const Job& job, std::span<math::KeptPair> pairs);

}  // namespace corr::cpu

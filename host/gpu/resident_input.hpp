#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "source/input_steps.hpp"
#include "source/normalization.hpp"

// The preparation of an input that lies in GPU memory. Each runs on the input's own stream, and waits for it.
namespace corr::gpu {

/// A copy in GPU memory of what the steps give, which `info` describes. `factors` are for the variables and
/// observations that the steps keep. Null if the GPU is too full, or a value is outside the transform's domain.
std::shared_ptr<const Source> prepare_resident(const InputSteps& steps, const SampleFactors& factors,
                                               const SourceInfo& info);

/// As Surveyor's. A negative count gives nothing.
std::optional<Tallies> tally_resident(const Source& source, math::Summand summand);
std::vector<math::Scatter> scatter_resident(const Source& source);

}  // namespace corr::gpu

#pragma once

#include <corr/preparation.hpp>
#include <memory>

#include "source/basis.hpp"
#include "source/subset.hpp"

namespace corr {

/// What is done to one input before the stages on whole rows, with every choice made.
struct InputSteps {
  std::shared_ptr<const Source> opened;
  /// Of the opened input. The observations come in the order that the transform takes them in.
  Picks variables{};
  Picks observations{};
  Normalization normalization{};
  Transform transform = Transform::none;
  /// Of the observations that the transform gives.
  Picks transformed{};

  [[nodiscard]] bool are_none() const {
    return !variables && !observations && !transformed && normalization.kind == Normalization::Kind::none &&
           transform == Transform::none;
  }
};

/// What is regressed out, as it was given.
struct Design {
  Regressors regressors;
  /// For the trends: where each observation was as the input was read.
  std::vector<Index> positions;
  Index degree = 0;
};

}  // namespace corr

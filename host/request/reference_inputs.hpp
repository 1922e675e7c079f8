#pragma once

#include <memory>
#include <string>

#include "model/members.hpp"
#include "request/prepared_inputs.hpp"

namespace corr {

/// The prepared inputs again, as the reference makes them from the inputs as they were opened.
class ReferenceInputs {
 public:
  /// Both must outlive it.
  ReferenceInputs(const Preparation& preparation, const PreparedInputs& prepared);

  /// In host memory; the same twice if the result is symmetric.
  [[nodiscard]] const SourcePair& sides() const { return sides_; }
  /// What is wrong with the variables that the filters kept, or with k. Empty if nothing is. It reads the input.
  [[nodiscard]] std::string audit() const;

 private:
  const Preparation& preparation_;
  const PreparedInputs& prepared_;
  SourcePair opened_;
  SourcePair sides_;
  Index regressors_ = 0;
};

}  // namespace corr

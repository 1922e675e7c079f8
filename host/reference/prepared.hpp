#pragma once

#include <memory>
#include <optional>
#include <string>

#include "source/input_steps.hpp"
#include "source/staged_source.hpp"

// Each step of the preparation, written plainly in long double from the input as it was opened.
namespace corr::reference {

/// The residuals of rows on a design.
class Regression {
 public:
  /// Between regressors that are clearly independent and those that clearly are not, it follows `claimed_rank`.
  Regression(const Design& design, const ObservationWeights* weights, Index claimed_rank);

  [[nodiscard]] Index rank() const { return std::ssize(basis_) - 1; }
  void replace_by_residuals(std::vector<long double>& row) const;

 private:
  const ObservationWeights* weights_;
  std::vector<std::vector<long double>> basis_;
};

/// The steps' opened input must be in host memory. `regression` may be null, and of the stages only the switches and
/// the weights are used.
std::shared_ptr<const Source> prepare(InputSteps steps, SourceInfo prepared, RowStages stages,
                                      std::shared_ptr<const Regression> regression);

/// What is wrong with keeping these variables, by their indices as opened, of those that the steps give. Empty if
/// they are what the preparation's filters ask for.
std::string audit_filters(const InputSteps& unfiltered, const Preparation& preparation, const Picks& kept);

}  // namespace corr::reference

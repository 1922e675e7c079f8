#include "request/reference_inputs.hpp"

#include <fmt/core.h>

#include "reference/prepared.hpp"
#include "request/arrays.hpp"

namespace corr {

ReferenceInputs::ReferenceInputs(const Preparation& preparation, const PreparedInputs& prepared)
    : preparation_(preparation), prepared_(prepared) {
  const RowStages& stages = prepared.stages();
  std::shared_ptr<const reference::Regression> regression;
  if (const std::optional<Design>& design = prepared.design()) {
    regression = std::make_shared<reference::Regression>(*design, stages.weights.get(), prepared.regressors());
    regressors_ = regression->rank();
  }
  const std::vector<PreparedInputs::Side>& sides = prepared.sides();
  for (std::size_t side = 0; side < sides.size(); ++side) {
    InputSteps steps = sides[side].steps;
    const bool same_input = side > 0 && steps.opened == sides.front().steps.opened;
    steps.opened = opened_.at(side) = same_input ? opened_[0] : readable_on_host(steps.opened);
    sides_[1] = sides_.at(side) = steps.are_none() && !stages.change_values()
                                      ? steps.opened
                                      : reference::prepare(steps, sides[side].source->info(), stages, regression);
  }
}

std::string ReferenceInputs::audit() const {
  if (regressors_ != prepared_.regressors()) {
    return fmt::format("the regressors have the rank {}, not {}", regressors_, prepared_.regressors());
  }
  const std::optional<PreparedInputs::Filtering>& filtering = prepared_.filtering();
  if (!filtering) return {};
  InputSteps unfiltered = filtering->unfiltered;
  unfiltered.opened = opened_[0];
  return reference::audit_filters(unfiltered, preparation_, filtering->kept);
}

}  // namespace corr

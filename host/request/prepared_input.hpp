#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "source/input_steps.hpp"
#include "source/normalization.hpp"
#include "source/survey.hpp"

namespace corr {

/// The GPU memory that the preparation of inputs there may take. With none, they are copied to the host.
struct GpuRoom {
  Index bytes = 0;
  /// Frees what earlier jobs left, if that counts against a budget.
  std::function<void()> clear{};
};

/// One input on its way through the steps that need no whole row. Whatever their order of arrival, they make the chain
///
///     opened ──► variables and observations ──► normalize ──► transform ──► observations
///
/// so that nothing is computed for a variable that is dropped. An input in GPU memory takes it in one kernel, into a
/// copy there.
class PreparedInput {
 public:
  PreparedInput(std::shared_ptr<const Source> opened, Surveyor& surveyor, const GpuRoom& gpu_room);

  [[nodiscard]] const InputSteps& steps() const { return steps_; }
  /// Valid until the next step.
  const SourceInfo& info();
  std::shared_ptr<const Source> source();
  /// For each observation, its index as the input was opened. A difference has that of its later end.
  [[nodiscard]] std::vector<Index> origins() const;
  /// Of the copy that source() made in GPU memory, if it did.
  [[nodiscard]] Index gpu_bytes() const { return gpu_bytes_; }

  /// Each takes places among those that are left.
  void keep_observations(std::vector<Index> kept);
  void keep_variables(std::vector<Index> kept);
  /// Reads the input once, and returns what that found of each variable. See NormalizedSource for `keeps_ties`.
  std::vector<math::Tally> normalize(const Normalization& normalization, bool keeps_ties);
  void transform(Transform transform);

  /// Each reads the input once, as it is prepared so far.
  Tallies tally(math::Summand summand);
  std::vector<math::Scatter> scatter();

 private:
  void changed();
  [[nodiscard]] SampleFactors factors_left() const;
  [[nodiscard]] std::shared_ptr<const Source> chain_over(std::shared_ptr<const Source> source) const;
  std::shared_ptr<const Source> source_on_host();

  Surveyor* surveyor_;
  const GpuRoom* gpu_room_;
  InputSteps steps_;
  SampleFactors factors_;
  bool keeps_ties_ = false;
  /// Whether keep_observations() now chooses from what the transform gives.
  bool past_transform_ = false;

  /// Each is made when it is first needed. The chain cannot be read if the input is in GPU memory.
  std::shared_ptr<const Source> opened_on_host_;
  std::shared_ptr<const Source> chain_;
  std::shared_ptr<const Source> source_;
  Index gpu_bytes_ = 0;
};

}  // namespace corr

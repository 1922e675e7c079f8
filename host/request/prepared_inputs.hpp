#pragma once

#include <corr/request.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "core/memory_meter.hpp"
#include "model/job.hpp"
#include "request/input_opener.hpp"
#include "request/preparation_log.hpp"
#include "request/prepared_input.hpp"
#include "source/staged_source.hpp"

namespace corr {

/// What Missing::mean did to one input.
struct FilledGaps {
  std::string name;
  Index cells = 0;
  /// Of all its cells.
  double share = 0;

  [[nodiscard]] std::string warning() const;
};

/// The variables of a result's rows and of its columns after all steps of the preparation, and a record of those steps
/// from which the reference can repeat them.
class PreparedInputs {
 public:
  struct Side {
    std::shared_ptr<const Source> source;
    InputSteps steps;
  };

  /// What the filters chose from, and which of the opened variables they kept.
  struct Filtering {
    InputSteps unfiltered;
    Picks kept;
  };

  struct Means {
    InputOpener& opener;
    int threads;
    Index host_budget;
    const GpuRoom& gpu_room;
    Timeline& timeline;
  };

  PreparedInputs() = default;
  /// Of one opened input or two.
  PreparedInputs(const Request& request, const std::vector<std::shared_ptr<const Source>>& opened, const Means& means,
                 PreparationLog& log);

  /// One if the result is symmetric.
  [[nodiscard]] const std::vector<Side>& sides() const { return sides_; }
  [[nodiscard]] const RowStages& stages() const { return stages_; }
  /// Their rank beyond the constant.
  [[nodiscard]] Index regressors() const { return stages_.basis ? stages_.basis->rank() : 0; }
  /// Set if there is a regression, and the request is validated.
  [[nodiscard]] const std::optional<Design>& design() const { return design_; }
  [[nodiscard]] const std::optional<Filtering>& filtering() const { return filtering_; }
  [[nodiscard]] Index host_bytes() const { return host_bytes_; }
  /// Whether only the complete cases are left already.
  [[nodiscard]] bool has_dropped_gaps() const { return dropped_gaps_.has_value(); }

  /// Tells a job on these sources what the preparation means for it.
  void extend(Job& job) const;
  /// Once the job has read all rows: adds the gaps that the job no longer saw, and returns the inputs with filled ones.
  std::vector<FilledGaps> count_gaps(Report& report) const;

 private:
  void add_side(PreparedInput& input);

  std::vector<Side> sides_;
  RowStages stages_;
  std::optional<Design> design_;
  std::optional<Filtering> filtering_;
  std::vector<Index> own_columns_;
  std::optional<Index> dropped_gaps_;
  Index host_bytes_ = 0;
  Index gpu_bytes_ = 0;
  MemoryCharge charge_;
};

}  // namespace corr

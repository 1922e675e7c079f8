#pragma once

#include <corr/request.hpp>
#include <optional>
#include <span>

#include "request/covariates.hpp"
#include "request/preparation_log.hpp"
#include "request/prepared_input.hpp"
#include "source/staged_source.hpp"

namespace corr {

/// Whether each variable is replaced by its residuals. A constant alone changes nothing but a cosine.
bool regresses(const Request& request);

/// The fifth step and the sixth, and what Missing::complete and Missing::mean do between them.
class CovariateSteps {
 public:
  /// Drops the observations that these steps leave out. `host_bytes` bounds the regressors' memory.
  CovariateSteps(const Request& request, std::span<PreparedInput> sides, InputOpener& opener, Index host_bytes,
                 PreparationLog& log);

  /// What remains to be done to each row, with the weights even if that is nothing.
  [[nodiscard]] const RowStages& stages() const { return stages_; }
  /// The regressors as they were given, if the request is validated.
  [[nodiscard]] const std::optional<Design>& design() const { return design_; }
  /// Set if the observations with gaps are gone already: how many cells were missing.
  [[nodiscard]] std::optional<Index> dropped_gaps() const { return dropped_gaps_; }

 private:
  void read_weights();
  void decay();
  void keep_complete_cases();
  void regress(Index host_bytes);
  /// Takes the places of those that stay.
  void keep_observations(const std::vector<Index>& kept);
  [[nodiscard]] Covariates read_table(const Data& data, const std::string& option) const;
  [[nodiscard]] PreparedInput& named_side() const;

  const Request& request_;
  std::span<PreparedInput> sides_;
  InputOpener& opener_;
  PreparationLog& log_;
  /// For each observation that is left, or empty: its weight, and that weight's logarithm to base 2.
  std::vector<double> weights_;
  std::vector<double> log_weights_;
  RowStages stages_;
  std::optional<Design> design_;
  std::optional<Index> dropped_gaps_;
};

}  // namespace corr

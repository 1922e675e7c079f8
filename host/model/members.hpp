#pragma once

#include <array>
#include <corr/batch.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "math/mean.hpp"
#include "model/backend.hpp"

namespace corr {

/// The inputs of a job, left and right: the same twice if it is symmetric.
using SourcePair = std::array<std::shared_ptr<const Source>, 2>;

/// Members that come from one prepared input: itself, the matrices of a 3-D array, or its windows.
struct Series {
  /// A side that is not 3-D serves all the matrices of one that is.
  SourcePair sides;
  /// How messages call it.
  std::string name;
  const ObservationWeights* weights = nullptr;
  Index regressors = 0;
  /// Its members' places in the batch, which Members sets.
  Range members{};
};

struct Windows {
  Index length = 0;
  Index step = 1;
};

/// One member, or a tile of it, as an ordinary job that owns what it refers to.
struct MemberJob {
  SourcePair sources;
  std::unique_ptr<ObservationWeights> weights;
  Job job;
};

/// The matrices of a batch.
class Members {
 public:
  /// The series have the same variables. With windows none is 3-D, and each holds at least one.
  Members(std::vector<Series> series, std::optional<Windows> windows, std::optional<Mean> mean);

  [[nodiscard]] Index count() const { return series_.back().members.end; }
  [[nodiscard]] const std::vector<Series>& series() const { return series_; }
  [[nodiscard]] const std::optional<Windows>& windows() const { return windows_; }
  [[nodiscard]] const std::optional<Mean>& mean() const { return mean_; }

  [[nodiscard]] const Series& series_of(Index member) const;
  /// The member's observations in its series.
  [[nodiscard]] Range columns_of(Index member) const;
  /// Some variables of a member's left side, 0, or its right side, 1.
  [[nodiscard]] std::shared_ptr<const Source> source(Index member, int side, Range rows) const;
  [[nodiscard]] bool have_weights() const;
  /// Those of the member's own observations, which are all 1 if its series has none.
  [[nodiscard]] ObservationWeights weights_of(Index member) const;
  /// The tile of one member of `batch`, as the whole result of a job that delivers blocks. Gaps are no error in it: the
  /// batch looks for those itself.
  [[nodiscard]] MemberJob job(const Job& batch, Index member, const Tile& tile) const;
  /// For messages: "b.npy", "member 3 of x", "window 3 of x".
  [[nodiscard]] std::string describe(Index member) const;

 private:
  std::vector<Series> series_;
  std::optional<Windows> windows_;
  std::optional<Mean> mean_;
};

/// Whether the job's result is the mean of its members, which has neither n nor p.
inline bool is_mean(const Job& job) { return job.members != nullptr && job.members->mean().has_value(); }

/// The tile that is a whole matrix of the job.
Tile whole_tile(const Job& job);

/// Some of a block's rows, numbered as if `first_row` were row 0.
Block rows_of(Block block, Range rows, Index first_row);

/// For a job whose members are averaged.
math::MeanRule mean_rule(const Job& job);

/// Whether the GPU can compute many of the batch's members in one launch.
bool suits_strided_kernels(const Job& job);

}  // namespace corr

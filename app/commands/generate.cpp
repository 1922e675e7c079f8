#include <fmt/core.h>

#include <cmath>
#include <corr/engine.hpp>
#include <numbers>

#include "commands/commands.hpp"
#include "terminal/console.hpp"
#include "terminal/progress_bar.hpp"
#include "terminal/signals.hpp"
#include "terminal/summaries.hpp"

namespace corr::app {
namespace {

/// The index-th number of the SplitMix64 stream that starts at `key`.
std::uint64_t draw(std::uint64_t key, std::uint64_t index) {
  std::uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The sum of four uniform numbers, with mean 0 and variance 1. A true Gaussian would need a logarithm, which is slow
/// and differs between math libraries.
double bell(std::uint64_t bits) {
  constexpr std::uint64_t quarter = 0xffff;
  const auto sum = static_cast<int>((bits & quarter) + (bits >> 16 & quarter) + (bits >> 32 & quarter) + (bits >> 48));
  return (sum - 2.0 * quarter) * (std::numbers::sqrt3 / quarter);
}

/// A row mixes its group's signal with noise of its own. A value depends only on the seed, the number of rows and its
/// place, so any thread can make any part.
class GroupedRow {
 public:
  GroupedRow(const Sample& sample, Index row) {
    const auto group_size = static_cast<Index>(std::ceil(2 * std::sqrt(static_cast<double>(sample.shape.rows))));
    signal_key_ = draw(draw(sample.seed, 0), row / group_size);
    noise_key_ = draw(draw(sample.seed, 1), row);
    const std::uint64_t traits = draw(draw(sample.seed, 2), row);
    const double loading = 0.5 + 0.45 * static_cast<double>(traits >> 32) * 0x1p-32;
    signal_weight_ = traits % 5 == 0 ? -loading : loading;
    noise_weight_ = std::sqrt(1 - loading * loading);
  }

  double operator[](Index column) const {
    return signal_weight_ * bell(draw(signal_key_, column)) + noise_weight_ * bell(draw(noise_key_, column));
  }

 private:
  std::uint64_t signal_key_;
  std::uint64_t noise_key_;
  double signal_weight_;
  double noise_weight_;
};

class GeneratedSource : public Source {
 public:
  explicit GeneratedSource(const Sample& sample)
      : sample_(sample),
        info_{.name = "the sample", .rows = sample.shape.rows, .columns = sample.shape.columns, .type = sample.dtype} {}

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    info_.type == Precision::f32 ? fill(rows, columns, static_cast<float*>(out), stride)
                                 : fill(rows, columns, static_cast<double*>(out), stride);
  }

 private:
  template <class T>
  void fill(Range rows, Range columns, T* out, Index stride) const {
    for (Index i = 0; i < rows.size(); ++i) {
      const GroupedRow values(sample_, rows.begin + i);
      for (Index j = 0; j < columns.size(); ++j) out[i * stride + j] = static_cast<T>(values[columns.begin + j]);
    }
  }

  Sample sample_;
  SourceInfo info_;
};

}  // namespace

void run_generate(const Sample& sample, const Invocation& invocation) {
  const auto [rows, columns] = sample.shape;
  if (static_cast<double>(rows) * static_cast<double>(columns) > 0x1p52) {
    throw UsageError("--shape: that is more than 2^52 values; ask for fewer");
  }
  Request request = invocation.request;
  ProgressBar bar(!invocation.quiet && request.files.out != "-");
  request.options.progress = [&](double share) {
    bar.show(share);
    return true;
  };
  request.listener.committing = hold_off_signals;
  const Report report = Engine(invocation.resources).write(GeneratedSource(sample), request);
  bar.clear();
  if (invocation.quiet) return;
  say(describe_written(fmt::format("{} x {} {}", rows, columns, sample.dtype == Precision::f32 ? "float32" : "float64"),
                       report));
}

}  // namespace corr::app

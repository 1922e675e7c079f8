#include "formats/heatmap/sketch.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "core/bytes.hpp"

namespace corr::heatmap {
namespace {

constexpr Index most_observations = 4096;

std::vector<Range> choose_windows(Index observations) {
  if (observations <= most_observations) return {{0, observations}};
  constexpr Index count = 16;
  std::vector<Range> windows;
  for (Index i = 0; i < count; ++i) {
    const Index begin = i * observations / count;
    windows.push_back({begin, begin + most_observations / count});
  }
  return windows;
}

bool resists_outliers(Method method) {
  return method == Method::spearman || method == Method::kendall || method == Method::bicor;
}

/// Ranks each value among a few of the row's own, which needs no sort and is close enough for a picture.
void rank_coarsely(std::span<double> values) {
  const auto count = std::count_if(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
  std::array<double, 16> marks{};
  Index seen = 0;
  Index marked = 0;
  for (const double value : values) {
    seen += std::isfinite(value) ? 1 : 0;
    for (; marked * count < seen * std::ssize(marks); ++marked) marks[marked] = value;
  }
  for (double& value : values) {
    int rank = 0;
    for (const double mark : marks) rank += static_cast<int>(mark < value) + static_cast<int>(mark <= value);
    if (std::isfinite(value)) value = rank;
  }
}

/// Centres the values if asked, scales them to at most about 1 and puts 0 in the gaps. Returns their former spread.
double standardize(std::span<double> values, bool centre) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const double origin = centre ? low / 2 + high / 2 : 0;
  const double reach = std::max(high - origin, origin - low);
  if (!std::isnormal(reach)) return 0;
  const double scale = 1 / reach;
  double sum = 0;
  double count = 0;
  for (double& value : values) {
    value = (value - origin) * scale;
    if (!std::isfinite(value)) continue;
    sum += value;
    ++count;
  }
  const double mean = centre ? sum / count : 0;
  for (double& value : values) value = std::isfinite(value) ? value - mean : 0;
  return reach * std::sqrt(std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0) / count);
}

}  // namespace

Sketcher::Sketcher(const Source& source, Method method)
    : source_(source),
      method_(method),
      windows_(choose_windows(source.info().columns)),
      observations_(std::min(source.info().columns, most_observations)),
      signs_(observations_) {
  std::mt19937 random;
  for (float& sign : signs_) sign = random() % 2 == 0 ? 1 : -1;
}

Index Sketcher::batch_rows() const { return std::min<Index>(256, mib / (observations_ * Index{sizeof(double)})); }

std::vector<double> Sketcher::sketch(Range rows, float* out) const {
  const Index run = windows_.front().size();
  std::vector<double> pieces(rows.size() * observations_);
  for (Index window = 0; window < std::ssize(windows_); ++window) {
    read_doubles(source_, rows, windows_[window], &pieces[window * rows.size() * run]);
  }
  std::vector<double> values(observations_);
  std::vector<double> deviations(rows.size());
  for (Index row = 0; row < rows.size(); ++row) {
    for (Index window = 0; window < std::ssize(windows_); ++window) {
      std::copy_n(&pieces[(window * rows.size() + row) * run], run, &values[window * run]);
    }
    deviations[row] = sketch_row(values, out + row * width());
  }
  return deviations;
}

double Sketcher::sketch_row(std::span<double> values, float* out) const {
  const Index length = width();
  std::fill_n(out, length, 0);
  if (resists_outliers(method_)) rank_coarsely(values);
  const double deviation = standardize(values, method_ != Method::cosine);
  if (deviation == 0) return 0;
  for (Index begin = 0; begin < observations_; begin += length) {
    const Index count = std::min(length, observations_ - begin);
    for (Index i = 0; i < count; ++i) out[i] += signs_[begin + i] * static_cast<float>(values[begin + i]);
  }
  const float norm = std::sqrt(std::transform_reduce(out, out + length, out, 0.0F));
  if (norm > 0) std::for_each(out, out + length, [norm](float& value) { value /= norm; });
  return deviation;
}

}  // namespace corr::heatmap

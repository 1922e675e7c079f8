#include "model/scale_free.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace corr {
namespace {

constexpr int bin_count = 10;
using PerBin = std::array<double, bin_count>;

void subtract_mean(PerBin& values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / bin_count;
  for (double& value : values) value -= mean;
}

/// `k` is ascending. If all are equal there is nothing to fit, and r2 and the slope are NaN.
PowerFit fit_power_law(double power, const std::vector<double>& k) {
  const auto count = static_cast<double>(k.size());
  const double width = (k.back() - k.front()) / bin_count;
  PerBin log_k{};
  PerBin log_share{};
  auto begin = k.begin();
  for (int bin = 0; bin < bin_count; ++bin) {
    const auto end = bin + 1 < bin_count ? std::upper_bound(begin, k.end(), k.front() + (bin + 1) * width) : k.end();
    const auto members = static_cast<double>(end - begin);
    const double total = std::accumulate(begin, end, 0.0);
    log_k[bin] = std::log10(total > 0 ? total / members : k.front() + (bin + 0.5) * width);
    log_share[bin] = std::log10(members / count + 1e-9);
    begin = end;
  }
  subtract_mean(log_k);
  subtract_mean(log_share);
  const auto dot = [](const PerBin& a, const PerBin& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const double slope = width > 0 ? dot(log_k, log_share) / dot(log_k, log_k) : NAN;
  return {.power = power,
          .r2 = slope * dot(log_k, log_share) / dot(log_share, log_share),
          .slope = slope,
          .mean_k = std::accumulate(k.begin(), k.end(), 0.0) / count,
          .median_k = (k[(k.size() - 1) / 2] + k[k.size() / 2]) / 2,
          .max_k = k.back()};
}

}  // namespace

void ScaleFreeFit::write(const Block& all_rows) {
  const auto connectivities = std::get<MatrixView<const double>>(all_rows.r);
  std::vector<double> k(connectivities.rows);
  result_ = {};
  for (Index column = 0; column < connectivities.columns; ++column) {
    for (Index row = 0; row < connectivities.rows; ++row) k[row] = connectivities(row, column);
    std::sort(k.begin(), k.end());
    const PowerFit& fit = result_.fits.emplace_back(fit_power_law(powers_[column], k));
    if (!result_.power && fit.r2 > SoftThreshold::good_fit) result_.power = fit.power;
  }
}

}  // namespace corr

#include "formats/heatmap/colour_scale.hpp"

#include <cmath>
#include <limits>

namespace corr::heatmap {
namespace {

/// Round ends that leave out only the few lowest and highest values.
Scale fitted_scale(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {};
  const auto percentile = [&](Index percent) {
    const auto place = values.begin() + std::ssize(values) * percent / 100;
    std::nth_element(values.begin(), place, values.end());
    return *place;
  };
  const double low = percentile(1);
  const double high = percentile(99);
  if (!std::isnormal(high - low)) return {-limit_for({low}), limit_for({low})};
  const double step = std::pow(10, std::floor(std::log10((high - low) / 2)));
  return {std::floor(low / step) * step, std::ceil(high / step) * step};
}

}  // namespace

Scale scale_for(const Job& job, const std::optional<HeatmapRange>& range,
                const std::function<std::vector<double>()>& typical_values) {
  if (range) return range->automatic ? fitted_scale(typical_values()) : Scale{range->low, range->high};
  if (job.function.distance) return {0, 2};
  const double limit = is_bounded(job) ? 1 : limit_for(typical_values());
  return {-limit, limit};
}

Colour colour_of(double shade) {
  // Cynthia Brewer's RdBu scheme, which stays readable with the common kinds of colour blindness.
  static constexpr std::array<Colour, 11> stops{{{5, 48, 97},
                                                 {33, 102, 172},
                                                 {67, 147, 195},
                                                 {146, 197, 222},
                                                 {209, 229, 240},
                                                 {247, 247, 247},
                                                 {253, 219, 199},
                                                 {244, 165, 130},
                                                 {214, 96, 77},
                                                 {178, 24, 43},
                                                 {103, 0, 31}}};
  if (std::isnan(shade)) return nan_colour;
  // With no more than 201 colours, a PNG is much smaller, and the eye sees no steps.
  const double place = (std::round(std::clamp(shade, -1.0, 1.0) * 100) + 100) / 20;
  const int below = std::min(static_cast<int>(place), 9);
  Colour colour{};
  for (int channel = 0; channel < 3; ++channel) {
    colour[channel] = std::lround(std::lerp(stops[below][channel], stops[below + 1][channel], place - below));
  }
  return colour;
}

double limit_for(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isnormal(value); });
  if (values.empty()) return 1;
  for (double& value : values) value = std::abs(value);
  const auto high = values.begin() + std::ssize(values) * 98 / 100;
  std::nth_element(values.begin(), high, values.end());
  const double decade = std::pow(10, std::floor(std::log10(*high)));
  for (const double step : {1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade >= *high) return std::min(step * decade, std::numeric_limits<double>::max());
  }
  return std::min(10 * decade, std::numeric_limits<double>::max());
}

}  // namespace corr::heatmap

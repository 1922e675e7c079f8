#include "source/weights.hpp"

#include <algorithm>

namespace corr {

ObservationWeights::ObservationWeights(std::span<const double> logs, std::span<const double> values)
    : arrays_(3 * logs.size()) {
  const Index heaviest = std::max_element(logs.begin(), logs.end()) - logs.begin();
  // Twice the sum over all pairs of weights is sum(w)^2 - sum(w^2), without that difference's cancellation.
  long double total = 0;
  long double pairs = 0;
  long double squares = 0;
  for (Index k = 0; k < size(); ++k) {
    const double log = logs[k] - logs[heaviest];
    const double weight = values.empty() ? std::exp2(log) : values[k] / values[heaviest];
    arrays_[k] = weight;
    arrays_[size() + k] = std::sqrt(weight);
    arrays_[2 * size() + k] = log;
    pairs += total * weight;
    total += weight;
    squares += weight * weight;
  }
  total_ = static_cast<double>(total);
  squares_ = static_cast<double>(squares);
  divisor_ = static_cast<double>(2 * pairs / total);
}

}  // namespace corr

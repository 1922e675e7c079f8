#include "reference/methods.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

namespace corr::reference {
namespace {

using Values = Eigen::ArrayXd;
using Columns = Eigen::Ref<const Eigen::MatrixXd>;

/// Longer sums are split in halves, so that rounding errors grow with log N, not N.
constexpr Index longest_sum = 512;

template <class Terms>
double sum(const Terms& terms, Range range) {
  if (range.size() <= longest_sum) return terms.segment(range.begin, range.size()).sum();
  const Index middle = range.begin + range.size() / 2;
  return sum(terms, {range.begin, middle}) + sum(terms, {middle, range.end});
}

template <class Terms>
double sum(const Terms& terms) {
  return sum(terms, {0, terms.size()});
}

Eigen::MatrixXd products(const Columns& a, const Columns& b) {
  if (a.rows() <= longest_sum) return a.transpose() * b;
  const Index top = a.rows() / 2;
  const Index bottom = a.rows() - top;
  Eigen::MatrixXd total = products(a.topRows(top), b.topRows(top));
  total += products(a.bottomRows(bottom), b.bottomRows(bottom));
  return total;
}

/// Divides by the power of two that brings the largest magnitude just below 2^target, and returns its exponent.
int rescale(Values& x, int target = 0) {
  int exponent = 0;
  std::frexp(x.abs().maxCoeff(), &exponent);
  exponent -= target;
  // In two steps, because the factor itself may not fit a double.
  x = x * std::ldexp(1.0, -exponent / 2) * std::ldexp(1.0, exponent / 2 - exponent);
  return exponent;
}

/// The mean is rounded, so a second subtraction takes out what the first left.
void centre(Values& x) {
  const auto n = static_cast<double>(x.size());
  const double first = x[0];
  x -= first + sum(x - first) / n;
  x -= sum(x) / n;
}

/// The two middle values, which are one if the count is odd.
std::pair<double, double> middle_values(Values x) {
  double* upper = x.data() + x.size() / 2;
  std::nth_element(x.data(), upper, x.data() + x.size());
  return {x.size() % 2 == 1 ? *upper : *std::max_element(x.data(), upper), *upper};
}

/// NumPy's default.
double quantile(Values x, double share) {
  std::sort(x.data(), x.data() + x.size());
  const double place = share * static_cast<double>(x.size() - 1);
  const auto below = static_cast<Index>(place);
  return x[below] + (place - static_cast<double>(below)) * (x[std::min(below + 1, x.size() - 1)] - x[below]);
}

Values biweights_of(Values x, double max_outliers, bool had_zero_mad) {
  // Scaled high, so that a far outlier does not push the other values into underflow.
  constexpr int high_exponent = 960;
  rescale(x, high_exponent);
  const auto [below, above] = middle_values(x);
  const Values deviations = (x - below) - (above - below) / 2;
  const auto [near, far] = middle_values(deviations.abs());
  const double mad = (near + far) / 2;
  if (mad == 0 || had_zero_mad) {
    centre(x);
    return x;
  }
  const auto cutoff = [&](const Values& outwards) {
    return max_outliers < 0.5 ? std::max(9 * mad, -2 * quantile(-outwards, max_outliers)) : 9 * mad;
  };
  const double lower = cutoff(-deviations);
  const double upper = cutoff(deviations);
  const Values u = (deviations < 0).select(deviations / lower, deviations / upper).min(1.0).max(-1.0);
  return (deviations / std::max(lower, upper)).min(1.0).max(-1.0) * (1 - u.square()).square();
}

/// Those of `terms` whose observations both rows have.
Values shared(std::span<const double> terms, const Row& a, const Row& b) {
  if (!a.has_gap && !b.has_gap) return Values::Map(terms.data(), std::ssize(terms));
  Values kept(std::ssize(terms));
  Index count = 0;
  for (Index k = 0; k < std::ssize(terms); ++k) {
    if (std::isfinite(a.values[k]) && std::isfinite(b.values[k])) kept[count++] = terms[k];
  }
  return kept.head(count);
}

std::vector<double> biweighted(const Row& row, double max_outliers, bool had_zero_mad) {
  std::vector<double> terms = row.values;
  const Values present = shared(row.values, row, row);
  if (present.size() == 0) return terms;
  const Values weighted = biweights_of(present, max_outliers, had_zero_mad);
  Index next = 0;
  for (double& term : terms) {
    if (std::isfinite(term)) term = weighted[next++];
  }
  return terms;
}

/// One side of a pair. Every method but Kendall's is the cosine between the directions of the two sides.
struct Side {
  Values direction;
  Spread spread;
};

/// Of values that are not constant, with the weights' logarithms to base 2.
Side weighted_side(Method method, Values x, const Values& logs) {
  Index heaviest = 0;
  const double top = logs.maxCoeff(&heaviest);
  const Values weights = (logs - top).unaryExpr([](double log) { return std::exp2(log); });
  const double total = sum(weights);
  const int exponent = rescale(x);
  if (method != Method::cosine) {
    x -= double{x[heaviest]};
    for (int pass = 0; pass < 2; ++pass) x -= sum(weights * x) / total;
  }
  x *= weights.sqrt();
  const double norm = std::sqrt(sum(x.square()));
  if (norm == 0) return {Values::Constant(x.size(), method == Method::covariance ? 0 : undefined), {}};
  long double earlier = 0;
  long double products = 0;
  for (const double weight : weights) products += weight * std::exchange(earlier, earlier + weight);
  return {x / norm, {norm / std::sqrt(2 * static_cast<double>(products) / total), exponent}};
}

Side side_of(const Job& job, const Row& row, const Row& partner) {
  const Method method = job.method;
  Values x = shared(row.values, row, partner);
  if (x.size() == 0) return {};
  if (method != Method::cosine && x.minCoeff() == x.maxCoeff()) {
    return {Values::Constant(x.size(), method == Method::covariance && x.size() > 1 ? 0 : undefined), {}};
  }
  if (job.weights != nullptr) {
    const double* logs = job.weights->view().logs;
    return weighted_side(method, std::move(x), shared({logs, logs + row.values.size()}, row, partner));
  }
  if (method == Method::spearman) x = Values::Map(row.ranking.ranks_shared_with(partner.ranking).data(), x.size());
  if (method == Method::bicor) x = shared(row.biweighted, row, partner);
  const int exponent = rescale(x);
  if (method != Method::cosine && method != Method::bicor) centre(x);
  const double norm = std::sqrt(sum(x.square()));
  const Spread spread{norm / std::sqrt(static_cast<double>(x.size() - 1)), exponent};
  x /= norm;
  return {std::move(x), spread};
}

Pair pair_of(Method method, double cosine, Index n, const Spread& a, const Spread& b) {
  const double r = std::clamp(cosine, -1.0, 1.0);
  if (method != Method::covariance) return {r, n};
  const double spreads = a.mantissa * b.mantissa;
  return {std::ldexp(r * spreads, a.exponent + b.exponent), n, std::ldexp(spreads, a.exponent + b.exponent)};
}

Pair pair_over_shared(const Job& job, const Row& a, const Row& b) {
  const Method method = job.method;
  if (method == Method::kendall) return a.ranking.kendall(b.ranking);
  const Side x = side_of(job, a, b);
  const Side y = side_of(job, b, a);
  if (x.direction.size() == 0) return {};
  return pair_of(method, sum(x.direction * y.direction), x.direction.size(), x.spread, y.spread);
}

}  // namespace

RowSet::RowSet(const Job& job, Index rows, Index observations)
    : job_(job),
      observations_(observations),
      rows_(rows),
      directions_(job.method == Method::kendall ? 0 : rows * observations) {}

void RowSet::set(Index index, std::span<const double> values, bool had_zero_mad) {
  Row& row = rows_[index];
  row.values.assign(values.begin(), values.end());
  row.has_gap = !std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
  if (job_.method == Method::spearman || job_.method == Method::kendall) row.ranking = Ranking(values);
  if (job_.method == Method::bicor) row.biweighted = biweighted(row, job_.max_outliers, had_zero_mad);
  if (row.has_gap || directions_.empty()) return;
  const Side side = side_of(job_, row, row);
  Values::Map(&directions_[index * observations_], observations_) = side.direction;
  row.spread = side.spread;
}

std::vector<Pair> RowSet::correlate(const RowSet& others) const {
  const auto directions_of = [](const RowSet& set) {
    return Eigen::MatrixXd::Map(set.directions_.data(), set.observations_, std::ssize(set.rows_));
  };
  const bool multiplied = !directions_.empty();
  const Eigen::MatrixXd cosines =
      multiplied ? products(directions_of(others), directions_of(*this)) : Eigen::MatrixXd();
  std::vector<Pair> pairs;
  pairs.reserve(rows_.size() * others.rows_.size());
  for (const Row& a : rows_) {
    for (const Row& b : others.rows_) {
      const bool has_gap = a.has_gap || b.has_gap;
      Pair pair = multiplied && !has_gap
                      ? pair_of(job_.method, cosines(std::ssize(pairs)), observations_, a.spread, b.spread)
                      : pair_over_shared(job_, a, b);
      pair.degrees_lost += job_.regressors;
      if (pair.n < job_.min_overlap || (has_gap && job_.missing == Missing::propagate)) pair.r = undefined;
      pairs.push_back(pair);
    }
  }
  return pairs;
}

}  // namespace corr::reference

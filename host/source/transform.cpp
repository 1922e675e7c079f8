#include "source/transform.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/error.hpp>
#include <limits>
#include <numbers>

namespace corr {
namespace {

/// Stays in a core's cache, and is still 32 observations of a thousand variables of a column-major source.
constexpr Index transformed_at_once = 32 * 1024;

/// A transform maps finite values to a finite one, or else they are outside its domain.
struct Rule {
  /// How far back `before` lies.
  Index lag;
  double (*apply)(double before, double value);
  std::string_view domain;
  /// What `domain` ends by suggesting.
  Transform alternative = Transform::none;
};

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

double log2p1(double /*before*/, double value) { return std::log1p(value) * std::numbers::log2e; }

double unchanged(double /*before*/, double value) { return value; }

double diff(double before, double value) { return value - before; }

/// Subtracting first keeps the digits of a small change. From a negative base a rise would come out as a loss.
double returns(double before, double value) { return before > 0 ? (value - before) / before : missing; }

double log_returns(double before, double value) {
  if (before <= 0 || value <= 0) return missing;
  const double change = returns(before, value);
  return std::abs(change) < 0.5 ? std::log1p(change) : std::log(value) - std::log(before);
}

constexpr std::array<Rule, names_of<Transform>.size()> rules{{
    {0, log2p1, "it needs values above -1; if these are logarithms already, leave it out"},
    {1, diff, "the difference is too large for float64; rescale the values"},
    {1, returns, "it needs positive values; mark this one as missing, or use ", Transform::diff},
    {1, log_returns, "it needs positive values; mark this one as missing, or use ", Transform::diff},
    {0, unchanged, ""},
}};

const Rule& rule_of(Transform transform) { return rules[static_cast<std::size_t>(transform)]; }

[[noreturn]] void refuse(const SourceInfo& info, Transform transform, Index row, Index column, double value) {
  const Rule& rule = rule_of(transform);
  const auto option = [](Transform value) { return mention("transform", name_of(value)); };
  throw InputError(fmt::format("{}: variable {} is {} at observation {}, which {} cannot take: {}{}", info.name,
                               describe_variable(info, row), value, describe_observation(info, column),
                               option(transform), rule.domain,
                               rule.alternative == Transform::none ? "" : option(rule.alternative)));
}

}  // namespace

bool depends_on_order(Transform transform) { return rule_of(transform).lag > 0; }

TransformedSource::TransformedSource(const Source& original, Transform transform)
    : original_(original), transform_(transform), info_(original.info()) {
  const Index lag = rule_of(transform).lag;
  if (info_.columns <= lag) {
    throw InputError(fmt::format("{}: {} needs at least {} observations, not {}; check {}", info_.name,
                                 mention("transform", name_of(transform)), lag + 1, info_.columns, mention("by")));
  }
  info_.type = Precision::f64;
  info_.read_buffer_bytes +=
      std::min(info_.rows * info_.columns, transformed_at_once + lag * std::min(info_.rows, transformed_at_once)) *
      Index{sizeof(double)};
  info_.columns -= lag;
  std::vector<std::string>& names = info_.observation_names;
  if (!names.empty()) names.erase(names.begin(), names.begin() + lag);
}

void TransformedSource::read(Range rows, Range columns, void* out, Index stride) const {
  if (rows.empty() || columns.empty()) return;
  const Rule& rule = rule_of(transform_);
  const Pieces pieces(rows, columns, transformed_at_once, Pieces::preference_of(info_));
  Matrix<double> buffer(pieces[0].rows.size(), pieces[0].columns.size() + rule.lag);
  for (Index index = 0; index < pieces.count(); ++index) {
    const auto [some, part] = pieces[index];
    read_doubles(original_, some, {part.begin, part.end + rule.lag}, buffer.data());
    for (Index i = 0; i < some.size(); ++i) {
      const double* from = buffer.data() + i * (part.size() + rule.lag);
      double* to = static_cast<double*>(out) + (some.begin - rows.begin + i) * stride + (part.begin - columns.begin);
      for (Index j = 0; j < part.size(); ++j) {
        const double before = from[j];
        const double value = from[j + rule.lag];
        const bool present = std::isfinite(before) && std::isfinite(value);
        to[j] = present ? rule.apply(before, value) : missing;
        if (!present || std::isfinite(to[j])) continue;
        const Index culprit = before <= 0 ? j : j + rule.lag;
        refuse(original_.info(), transform_, some.begin + i, part.begin + culprit, from[culprit]);
      }
    }
  }
}

Encoding TransformedSource::encoding() const {
  Encoding stored = original_.encoding();
  auto* sparse = std::get_if<SparseEncoding>(&stored);
  if (transform_ != Transform::log2p1 || sparse == nullptr || sparse->log2p1) return {};
  sparse->log2p1 = true;
  return stored;
}

void TransformedSource::read_entries(Range rows, Range columns, const EntryConsumer& consume) const {
  const std::span<const double> scales = std::get<SparseEncoding>(encoding()).observation_scales;
  original_.read_entries(rows, columns, [&](std::span<const SparseEntry> entries) {
    for (const SparseEntry& entry : entries) {
      const double value = scales.empty() ? entry.value : entry.value * scales[entry.column];
      if (value <= -1 && std::isfinite(value)) refuse(original_.info(), transform_, entry.row, entry.column, value);
    }
    consume(entries);
  });
}

}  // namespace corr

#include "source/transform.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/error.hpp>

#include "math/transforms.hpp"

namespace corr {
namespace {

/// Stays in a core's cache, and is still 32 observations of a thousand variables of a column-major source.
constexpr Index transformed_at_once = 32 * 1024;

/// What to say of a value outside a transform's domain.
struct Rule {
  std::string_view domain;
  /// What `domain` ends by suggesting.
  Transform alternative = Transform::none;
};

constexpr std::array<Rule, names_of<Transform>.size()> rules{{
    {"it needs values above -1; if these are logarithms already, leave it out"},
    {"the difference is too large for float64; rescale the values"},
    {"it needs positive values; mark this one as missing, or use ", Transform::diff},
    {"it needs positive values; mark this one as missing, or use ", Transform::diff},
    {""},
}};

const Rule& rule_of(Transform transform) { return rules[static_cast<std::size_t>(transform)]; }

Index lag_of(Transform transform) { return math::lag_of(static_cast<math::Transform>(transform)); }

[[noreturn]] void refuse(const SourceInfo& info, Transform transform, Index row, Index column, double value) {
  const Rule& rule = rule_of(transform);
  const auto option = [](Transform value) { return mention("transform", name_of(value)); };
  throw InputError(fmt::format("{}: variable {} is {} at observation {}, which {} cannot take: {}{}", info.name,
                               describe_variable(info, row), value, describe_observation(info, column),
                               option(transform), rule.domain,
                               rule.alternative == Transform::none ? "" : option(rule.alternative)));
}

}  // namespace

bool depends_on_order(Transform transform) { return lag_of(transform) > 0; }

TransformedSource::TransformedSource(const Source& original, Transform transform)
    : original_(original), transform_(transform), info_(original.info()) {
  const Index lag = lag_of(transform);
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
  const Index lag = lag_of(transform_);
  const auto formula = static_cast<math::Transform>(transform_);
  const Pieces pieces(rows, columns, transformed_at_once, Pieces::preference_of(info_));
  Matrix<double> buffer(pieces[0].rows.size(), pieces[0].columns.size() + lag);
  for (Index index = 0; index < pieces.count(); ++index) {
    const auto [some, part] = pieces[index];
    read_doubles(original_, some, {part.begin, part.end + lag}, buffer.data());
    for (Index i = 0; i < some.size(); ++i) {
      const double* from = buffer.data() + i * (part.size() + lag);
      double* to = static_cast<double*>(out) + (some.begin - rows.begin + i) * stride + (part.begin - columns.begin);
      for (Index j = 0; j < part.size(); ++j) {
        const double before = from[j];
        const double value = from[j + lag];
        const bool present = std::isfinite(before) && std::isfinite(value);
        to[j] = present ? math::transformed(formula, before, value) : math::not_a_number;
        if (!present || std::isfinite(to[j])) continue;
        const Index culprit = before <= 0 ? j : j + lag;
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

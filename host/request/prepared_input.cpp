#include "request/prepared_input.hpp"

#include <algorithm>
#include <utility>

#include "core/bytes.hpp"
#include "gpu/resident_input.hpp"
#include "request/arrays.hpp"
#include "source/transform.hpp"

namespace corr {
namespace {

/// A `Step` over a source, which it keeps alive.
template <class Step, class... Arguments>
std::shared_ptr<const Source> step_over(const std::shared_ptr<const Source>& below, Arguments&&... arguments) {
  struct Link {
    std::shared_ptr<const Source> below;
    std::optional<Step> step{};
  };
  const auto link = std::make_shared<Link>();
  link->below = below;
  return {link, &link->step.emplace(*link->below, std::forward<Arguments>(arguments)...)};
}

void narrow(Picks& picks, std::vector<Index> kept) {
  if (picks) std::ranges::transform(kept, kept.begin(), [&](Index place) { return (*picks)[place]; });
  picks = std::move(kept);
}

bool keeps_all(const std::vector<Index>& kept, Index count) {
  return std::ssize(kept) == count && std::ranges::is_sorted(kept);
}

/// Samples whose counts have one product have one mean logarithm, but their sums round differently.
void tie_equal_mean_logs(std::vector<double>& means) {
  constexpr double rounding = 1e-14;
  std::vector<Index> rising = indices_of({0, std::ssize(means)});
  std::ranges::sort(rising, {}, [&](Index sample) { return means[sample]; });
  double last = 0;
  for (const Index sample : rising) {
    if (means[sample] - last > rounding * last) last = means[sample];
    means[sample] = last;
  }
}

}  // namespace

PreparedInput::PreparedInput(std::shared_ptr<const Source> opened, Surveyor& surveyor, const GpuRoom& gpu_room)
    : surveyor_(&surveyor), gpu_room_(&gpu_room), steps_{std::move(opened)} {}

const SourceInfo& PreparedInput::info() {
  if (!chain_) chain_ = chain_over(steps_.opened);
  return chain_->info();
}

std::shared_ptr<const Source> PreparedInput::source() {
  if (source_) return source_;
  const SourceInfo& prepared = info();
  if (steps_.are_none() || !is_on_gpu(*steps_.opened)) return source_ = chain_;
  const Index bytes = prepared.rows * prepared.columns * bytes_of(prepared.type);
  if (bytes <= gpu_room_->bytes) {
    if (gpu_room_->clear) gpu_room_->clear();
    source_ = gpu::prepare_resident(steps_, factors_left(), prepared);
  }
  // Without room, or with a value that the host then names in its error.
  if (!source_) return source_ = source_on_host();
  gpu_bytes_ = bytes;
  return source_;
}

std::shared_ptr<const Source> PreparedInput::source_on_host() {
  if (!opened_on_host_) opened_on_host_ = readable_on_host(steps_.opened);
  return chain_over(opened_on_host_);
}

std::vector<Index> PreparedInput::origins() const {
  Picks places = steps_.observations ? steps_.observations : indices_of({0, steps_.opened->info().columns});
  if (depends_on_order(steps_.transform)) places->erase(places->begin());
  if (steps_.transformed) narrow(places, *steps_.transformed);
  return *std::move(places);
}

void PreparedInput::keep_observations(std::vector<Index> kept) {
  if (keeps_all(kept, info().columns)) return;
  narrow(past_transform_ ? steps_.transformed : steps_.observations, std::move(kept));
  changed();
}

void PreparedInput::keep_variables(std::vector<Index> kept) {
  if (keeps_all(kept, info().rows)) return;
  narrow(steps_.variables, std::move(kept));
  changed();
}

std::vector<math::Tally> PreparedInput::normalize(const Normalization& normalization, bool keeps_ties) {
  const auto summand = normalization.kind == Normalization::Kind::clr ? math::Summand::log_count : math::Summand::count;
  // A cell's total is over all the file's genes, also where those are the observations and some are left out.
  const bool lacks_genes = info().variables_are_cells && steps_.observations;
  PreparedInput whole(steps_.opened, *surveyor_, *gpu_room_);
  PreparedInput& counts = lacks_genes ? whole : *this;
  Tallies tallies = counts.tally(summand);
  SampleFactors factors = sample_factors(normalization, counts.info(), tallies);
  if (factors.clr && keeps_ties) tie_equal_mean_logs(factors.amounts);
  if (lacks_genes) tallies = tally(math::Summand::none);
  factors_ = std::move(factors);
  steps_.normalization = normalization;
  keeps_ties_ = keeps_ties;
  changed();
  return std::move(tallies.variables);
}

void PreparedInput::transform(Transform transform) {
  past_transform_ = true;
  if (transform == Transform::none) return;
  steps_.transform = transform;
  changed();
}

Tallies PreparedInput::tally(math::Summand summand) {
  if (!is_on_gpu(*source())) return surveyor_->tally(*source(), summand);
  std::optional<Tallies> tallies = gpu::tally_resident(*source(), summand);
  return tallies ? *std::move(tallies) : surveyor_->tally(*source_on_host(), summand);
}

std::vector<math::Scatter> PreparedInput::scatter() {
  return is_on_gpu(*source()) ? gpu::scatter_resident(*source()) : surveyor_->scatter(*source());
}

void PreparedInput::changed() {
  chain_.reset();
  source_.reset();
  gpu_bytes_ = 0;
}

SampleFactors PreparedInput::factors_left() const {
  if (factors_.amounts.empty() || !steps_.variables || !steps_.opened->info().variables_are_cells) return factors_;
  SampleFactors left{factors_.clr, {}, factors_.target};
  for (const Index cell : *steps_.variables) left.amounts.push_back(factors_.amounts[cell]);
  return left;
}

std::shared_ptr<const Source> PreparedInput::chain_over(std::shared_ptr<const Source> source) const {
  if (steps_.variables || steps_.observations)
    source = step_over<Subset>(source, steps_.variables, steps_.observations);
  if (!factors_.amounts.empty()) source = step_over<NormalizedSource>(source, factors_left(), keeps_ties_);
  if (steps_.transform != Transform::none) source = step_over<TransformedSource>(source, steps_.transform);
  if (steps_.transformed) source = step_over<Subset>(source, Picks{}, steps_.transformed);
  return source;
}

}  // namespace corr

#include "model/members.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "scratch.hpp"
#include "source/slice.hpp"

namespace corr {
namespace {

Index count_members(const Series& series, const std::optional<Windows>& windows) {
  if (windows) return (series.sides[0]->info().columns - windows->length) / windows->step + 1;
  return std::max({series.sides[0]->info().members, series.sides[1]->info().members, Index{1}});
}

}  // namespace

Members::Members(std::vector<Series> series, std::optional<Windows> windows, std::optional<Mean> mean)
    : series_(std::move(series)), windows_(windows), mean_(mean) {
  Index first = 0;
  for (Series& one : series_) {
    one.members = {first, first + count_members(one, windows_)};
    first = one.members.end;
  }
}

const Series& Members::series_of(Index member) const {
  return *std::partition_point(series_.begin(), series_.end(),
                               [member](const Series& series) { return series.members.end <= member; });
}

Range Members::columns_of(Index member) const {
  const Series& series = series_of(member);
  if (!windows_) return {0, series.sides[0]->info().columns};
  const Index start = (member - series.members.begin) * windows_->step;
  return {start, start + windows_->length};
}

std::shared_ptr<const Source> Members::source(Index member, int side, Range rows) const {
  const Series& series = series_of(member);
  const Source& all = *series.sides.at(side);
  std::shared_ptr<const Source> one =
      all.info().members > 0 ? all.member(member - series.members.begin) : borrowed(all);
  if (!windows_ && rows.size() == all.info().rows) return one;
  return std::make_shared<Slice>(std::move(one), rows, columns_of(member));
}

bool Members::have_weights() const {
  return std::ranges::any_of(series_, [](const Series& series) { return series.weights != nullptr; });
}

ObservationWeights Members::weights_of(Index member) const {
  const ObservationWeights* all = series_of(member).weights;
  const Range columns = columns_of(member);
  if (all == nullptr) return {std::vector<double>(columns.size()), {}};
  const std::span values(all->view().values + columns.begin, columns.size());
  const std::span logs(all->view().logs + columns.begin, columns.size());
  // Beside the series' heaviest, the weights of an old window may have underflowed. Their logarithms have not.
  const bool intact = *std::min_element(values.begin(), values.end()) > 0x1p-900;
  return {logs, intact ? values : std::span<const double>{}};
}

MemberJob Members::job(const Job& batch, Index member, const Tile& tile) const {
  const Series& series = series_of(member);
  MemberJob one{.sources = {source(member, 0, tile.left.rows)}, .weights = nullptr, .job = batch};
  one.sources[1] = tile.diagonal ? one.sources[0] : source(member, 1, tile.right.rows);
  if (windows_ && series.weights != nullptr) one.weights = std::make_unique<ObservationWeights>(weights_of(member));

  Job& job = one.job;
  job.left = one.sources[0].get();
  job.right = one.sources[1].get();
  job.symmetric = tile.diagonal;
  job.weights = one.weights ? one.weights.get() : series.weights;
  job.regressors = series.regressors;
  if (job.missing == Missing::error) job.missing = Missing::propagate;
  job.fisher_z = batch.fisher_z && !mean_;
  if (mean_) job.function = {};
  job.delivery = Delivery::blocks;
  job.selection = {};
  job.gpu_outputs.reset();
  job.members = nullptr;
  job.stacked = 0;
  if (job.rows() < batch.rows() || job.partners() < batch.partners()) job.own_columns = {};
  return one;
}

std::string Members::describe(Index member) const {
  const Series& series = series_of(member);
  if (!windows_ && series.members.size() == 1) return series.name;
  return fmt::format("{} {} of {}", windows_ ? "window" : "member", member - series.members.begin, series.name);
}

Tile whole_tile(const Job& job) {
  return {.left = {.rows = {0, job.rows()}}, .right = {.rows = {0, job.partners()}}, .diagonal = job.symmetric};
}

Block rows_of(Block block, Range rows, Index first_row) {
  const auto narrow = [&](auto& view) {
    if (view.data == nullptr) return;
    view.data = view.row(rows.begin - block.rows.begin);
    view.rows = rows.size();
  };
  std::visit(narrow, block.r);
  narrow(block.n);
  narrow(block.p);
  block.rows = {rows.begin - first_row, rows.end - first_row};
  return block;
}

math::MeanRule mean_rule(const Job& job) {
  return {.of_z = job.members->mean() == Mean::fisher_z,
          .as_z = job.fisher_z,
          .unit_diagonal = job.method != Method::covariance};
}

bool suits_strided_kernels(const Job& job) {
  // Past this, one member keeps the GPU busy for far longer than the ordinary path takes to set it up.
  constexpr Index most_cells = Index{4096} * 4096;
  const MethodTraits& method = traits_of(job.method);
  const Index longest = method.sorts() ? kernels::SortScratch::longest_in_shared : kernels::longest_float_sum;
  // Bicor of residuals needs to know of the values before them, which only the ordinary path passes on.
  if (job.method == Method::bicor && job.regressors > 0) return false;
  return method.moment && job.observations() <= longest &&
         (job.members->mean() || job.rows() * job.partners() <= most_cells);
}

}  // namespace corr

#include "cpu/observation_squares.hpp"

#include <cmath>

#include "cpu/unit_rows.hpp"

namespace corr::cpu {
namespace {

/// One panel of unit rows at a time, made as the backend makes them.
class UnitPanel {
 public:
  /// Without memory it only measures.
  UnitPanel(const Job& job, const Plan& plan, void* memory)
      : job_(job), workspace_(plan, memory), store_(job, plan, workspace_) {
    const MethodSetup setup{job, store_, workspace_, 1, 1};
    method_ = job.method == Method::spearman ? make_spearman<double>(setup) : make_moments<double>(setup);
  }

  [[nodiscard]] Index bytes() const { return workspace_.used(); }
  [[nodiscard]] const UnitRows<double>& units() const { return *method_->unit_rows(); }

  PanelNotes load(Range rows, ThreadPool& pool) const {
    const Source& source = *job_.left;
    const Panel panel{.rows = rows};
    const Pieces pieces = store_.pieces(panel, source);
    pool.for_each(store_.borrows_rows(source) ? 0 : pieces.count(),
                  [&](Index index, int) { store_.read(panel, source, pieces[index]); });
    const Index step = ceil_div(1 << 15, job_.observations() + 32);
    pool.for_each(rows.pieces(step), [&](Index index, int worker) {
      const Range some = rows.piece(index, step);
      store_.survey(panel, source, some);
      for (Index row = some.begin; row < some.end; ++row) method_->prepare(store_.place_of(panel, row), worker);
    });
    return store_.notes(panel);
  }

 private:
  const Job& job_;
  Workspace workspace_;
  RowStore store_;
  std::unique_ptr<PairMethod<double>> method_;
};

/// Each task has observations of its own, so the order of every sum is fixed.
void add_squares(const Job& job, const UnitRows<double>& units, Index rows, ThreadPool& pool, ObservationSquares& all) {
  constexpr Index step = 256;
  const auto is_defined = [&](Index place) { return !std::isnan(units[place][0]); };
  const Range observations{0, job.observations()};
  pool.for_each(observations.pieces(step), [&](Index index, int) {
    const Range some = observations.piece(index, step);
    for (Index place = 0; place < rows; ++place) {
      if (!is_defined(place)) continue;
      const UnitStats& stats = units.stats(place);
      const double deviation = job.method == Method::covariance ? stats.spread / stats.centring.scale : 1;
      const double share = deviation / static_cast<double>(job.rows()) * deviation;
      for (Index k = some.begin; k < some.end; ++k) all.sums[k] += share * units[place][k] * units[place][k];
    }
  });
  for (Index place = 0; place < rows; ++place) all.variables += is_defined(place) ? 1 : 0;
}

}  // namespace

ObservationSquares sum_observation_squares(Job job, ThreadPool& pool, Index host_bytes) {
  job.missing = Missing::propagate;
  ObservationSquares all{std::vector<double>(job.observations())};
  if (job.observations() == 0) return all;
  Plan plan{.threads = pool.workers(), .panel_rows = job.rows(), .panel_slots = 1};
  const auto bytes = [&] { return UnitPanel(job, plan, nullptr).bytes(); };
  while (plan.panel_rows > 1 && bytes() > host_bytes) plan.panel_rows /= 2;
  Matrix<std::byte> memory(1, bytes());
  const UnitPanel panel(job, plan, memory.data());
  const Range variables{0, job.rows()};
  for (Index index = 0; index < variables.pieces(plan.panel_rows); ++index) {
    const Range rows = variables.piece(index, plan.panel_rows);
    all.notes = panel.load(rows, pool);
    if (all.notes.missing_cells > 0) break;
    add_squares(job, panel.units(), rows.size(), pool, all);
  }
  return all;
}

}  // namespace corr::cpu

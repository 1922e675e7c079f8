#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <deque>
#include <utility>

#include "model/function.hpp"
#include "model/members.hpp"
#include "reference/family.hpp"
#include "reference/row_audit.hpp"
#include "reference/strength.hpp"
#include "reference/validate.hpp"

namespace corr::reference {
namespace {

/// About how many pairs one thread can give p-values and rank.
constexpr Index p_values_per_second = 1'000'000;

}  // namespace

class EdgeValidator::State {
 public:
  State(const Job& job, const Effort& effort)
      : job_(job),
        recomputer_(job_, effort.threads, effort.memory_bytes / 2),
        batch_limit_(effort.memory_bytes / 4 / Index{sizeof(Edge)}),
        rows_(recomputer_.rows_to_check(effort.coverage)),
        columns_(indices_in({0, job.partners()})),
        findings_(job_),
        density_(job_) {
    if (effort.coverage == Coverage::full) return;
    const Index rate = std::min(recomputer_.pairs_per_second(), p_values_per_second);
    samples_partners_ = recomputer_.rows_are_costly();
    ranks_family_ = all_pairs() <= Recomputer::sample_seconds * rate;
  }

  void take(Edge edge) {
    if (job_.function.distance) edge.r = 1 - edge.r;
    if (const char* flaw = flaw_of(edge)) {
      findings_.add_fault({edge.row, edge.col}, flaw);
      return;
    }
    if (job_.selection.fdr) check_q(edge, *job_.selection.fdr);
    density_.add_listed(edge);
    listed_in_row_ = previous_ && previous_->row == edge.row ? listed_in_row_ + 1 : 1;
    previous_ = edge;
    close_rows_before(edge.row);
    if (closed_ < std::ssize(rows_) && rows_[closed_] == edge.row) open_edges_.push_back(edge);
  }

  Validation finish() {
    close_rows_before(job_.rows());
    audit_batch();
    const Selection& selection = job_.selection;
    if (selection.density) density_.finish(ranks_family_ ? &recomputer_ : nullptr, findings_);
    if (ranks_family_ || (!selection.fdr && !selection.density)) return findings_.outcome();
    return findings_.outcome(
        selection.fdr ? "; a sample shows only that the q-values are consistent, not that they are exact"
                      : "; a sample shows only that the edges are the strongest, not that their number is right");
  }

 private:
  [[nodiscard]] Index all_pairs() const {
    return job_.symmetric ? job_.rows() * (job_.rows() - 1) / 2 : job_.rows() * job_.partners();
  }

  /// 1 - r keeps none of the digits of r below this.
  [[nodiscard]] double lost_in_distance() const { return job_.function.distance ? 2 * DBL_EPSILON : 0; }

  /// What is wrong with an edge whatever the data, or null.
  [[nodiscard]] const char* flaw_of(const Edge& edge) const {
    const Selection& selection = job_.selection;
    if (!Range{0, job_.rows()}.contains(edge.row) || !Range{0, job_.partners()}.contains(edge.col)) {
      return "does not exist";
    }
    if (job_.symmetric ? edge.row == edge.col : is_own_pair(job_, edge.row, edge.col))
      return "joins a variable to itself";
    if (job_.symmetric && !selection.top_k && edge.row > edge.col) return "lies below the diagonal";
    if (!is_near(job_, edge.row, edge.col)) return "lies too far apart";
    const double strength = strength_of(edge.r, selection.sign);
    // A pair right at the threshold may round to the float below it.
    const double rounding = job_.precision == Precision::f32 ? FLT_EPSILON : 0;
    if (!is_strong_enough(strength + std::abs(strength) * rounding + lost_in_distance(), selection)) {
      return "is listed, but lacks the sign or the strength";
    }
    if (!changes_values(job_) && !is_mean(job_) && (edge.n < job_.min_overlap || edge.n > job_.observations()))
      return "is listed with an impossible n";
    if (selection.max_p && !(edge.p <= *selection.max_p)) return "is listed, but its p is too large";
    if (!selection.fdr && !std::isnan(edge.q)) return "has a q-value without FDR";
    if (previous_ && !is_in_order(*previous_, edge)) return "is out of order, or listed twice";
    if (selection.top_k && previous_ && previous_->row == edge.row && listed_in_row_ == *selection.top_k) {
      return "is one more than its row may list";
    }
    return nullptr;
  }

  [[nodiscard]] bool is_in_order(const Edge& a, const Edge& b) const {
    if (a.row != b.row) return a.row < b.row;
    const double strength_a = strength_of(a.r, job_.selection.sign);
    const double strength_b = strength_of(b.r, job_.selection.sign);
    if (job_.selection.top_k && job_.function.distance) return strength_a + lost_in_distance() >= strength_b;
    return job_.selection.top_k && strength_a != strength_b ? strength_a > strength_b : a.col < b.col;
  }

  /// Null if ranking all pairs would cost more than a sample may.
  const Family* family() {
    if (!family_ && job_.selection.fdr && ranks_family_) family_.emplace(job_, *job_.selection.fdr, recomputer_);
    return family_ ? &*family_ : nullptr;
  }

  void check_q(const Edge& edge, double level) {
    constexpr double rounding = 1e-12;
    if (!Interval{0, 1}.contains(edge.p)) {
      findings_.add_fault({edge.row, edge.col}, fmt::format("has p = {}", edge.p));
      return;
    }
    Interval q = family() != nullptr
                     ? family()->q_bounds(edge.p)
                     : Interval{edge.p * (1 - rounding), edge.p * static_cast<double>(all_pairs()) * (1 + rounding)};
    q.high = std::min(q.high, level);
    // q never falls as p grows.
    if (edge.p <= largest_p_) q.high = std::min(q.high, largest_q_);
    if (edge.p >= largest_p_) q.low = std::max(q.low, largest_q_);
    if (!q.contains(edge.q)) {
      findings_.add_fault({edge.row, edge.col},
                          fmt::format("has q = {}, but should have {:.4g} to {:.4g}", edge.q, q.low, q.high));
    } else if (edge.p > largest_p_) {
      largest_p_ = edge.p;
      largest_q_ = edge.q;
    }
  }

  [[nodiscard]] bool is_surely_discovered(const Pair& pair) const {
    const double level = job_.selection.fdr.value_or(1);
    const double max_p = job_.selection.max_p.value_or(1);
    const double tolerance = tolerance_of(job_.precision);
    if (is_clearly_insignificant(job_.method, pair, tolerance, std::min(level, max_p))) return false;
    const double p = p_value_bounds(job_.method, pair, tolerance).high;
    if (p > max_p || !job_.selection.fdr) return p <= max_p;
    return p <= largest_p_ || (family_ ? family_->q_bounds(p).high : p * static_cast<double>(all_pairs())) <= level;
  }

  void close_rows_before(Index row) {
    while (closed_ < std::ssize(rows_) && rows_[closed_] < row) {
      if (samples_partners_) sample_listed_partners();
      batch_edges_ += std::max(std::ssize(open_edges_), job_.list_size());
      batch_.emplace_back(job_, rows_[closed_++], std::exchange(open_edges_, {}));
      if (batch_edges_ >= batch_limit_ || std::ssize(batch_) == recomputer_.rows_at_once()) audit_batch();
    }
  }

  void sample_listed_partners() {
    constexpr Index of_each_row = 16;
    for (const Index place : spread_sample(std::ssize(open_edges_), of_each_row)) {
      listed_partners_.push_back(open_edges_[place].col);
    }
  }

  /// Instead of all partners: some of those that the batch's rows list, and some spread over the rest.
  void for_each_sampled_partner(Indices rows, const std::function<void(const PairBlock&)>& visit) {
    constexpr Index spread_partners = 128;
    std::vector<Index> partners = std::exchange(listed_partners_, {});
    for (const Index column : spread_sample(job_.partners(), spread_partners)) partners.push_back(column);
    std::sort(partners.begin(), partners.end());
    partners.erase(std::unique(partners.begin(), partners.end()), partners.end());
    recomputer_.for_each_block(rows, partners, Recomputer::Skip::nothing, [&](const PairBlock& block) {
      for (Index j = block.columns.begin; j < block.columns.end; ++j) {
        PairBlock column{block.rows, {partners[j], partners[j] + 1}, {}};
        for (Index i = block.rows.begin; i < block.rows.end; ++i) column.pairs.push_back(block(i, j));
        visit(column);
      }
    });
  }

  void audit_batch() {
    family();
    const RowAudit::SurelyDiscovered discovered = [this](const Pair& pair) { return is_surely_discovered(pair); };
    const auto skip =
        job_.symmetric && !job_.selection.top_k ? Recomputer::Skip::left_of_diagonal : Recomputer::Skip::nothing;
    std::mutex mutex;
    const auto audit_block = [&](const PairBlock& block) {
      Findings found(job_);
      for (Index i = block.rows.begin; i < block.rows.end; ++i) batch_[i].compare(block, i, discovered, found);
      const std::lock_guard lock(mutex);
      findings_.merge(found);
    };
    const Indices rows = Indices(rows_).first(closed_).last(batch_.size());
    samples_partners_ ? for_each_sampled_partner(rows, audit_block)
                      : recomputer_.for_each_block(rows, columns_, skip, audit_block);
    for (RowAudit& audit : batch_) {
      const std::optional<Witness> unlisted = audit.finish(findings_);
      if (unlisted) job_.selection.density ? density_.add_unlisted(*unlisted) : report_missing(*unlisted, findings_);
    }
    batch_.clear();
    batch_edges_ = 0;
  }

  Job job_;
  Recomputer recomputer_;
  Index batch_limit_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  Findings findings_;
  DensityAudit density_;

  std::optional<Edge> previous_;
  Index listed_in_row_ = 0;

  bool ranks_family_ = true;
  bool samples_partners_ = false;
  std::optional<Family> family_;
  /// Of the edges so far.
  double largest_p_ = -1;
  double largest_q_ = 0;

  /// How many of the rows have all their edges. The last of those wait in the batch.
  Index closed_ = 0;
  std::vector<Edge> open_edges_;
  std::vector<Index> listed_partners_;
  std::deque<RowAudit> batch_;
  Index batch_edges_ = 0;
};

EdgeValidator::EdgeValidator(const Job& job, const Effort& effort) : state_(std::make_unique<State>(job, effort)) {}

EdgeValidator::~EdgeValidator() = default;

void EdgeValidator::write(std::span<const Edge> edges) {
  for (const Edge& edge : edges) state_->take(edge);
}

Validation EdgeValidator::finish() { return state_->finish(); }

}  // namespace corr::reference

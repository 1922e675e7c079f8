#include "reference/functions.hpp"

#include <algorithm>
#include <cmath>

#include "model/function.hpp"
#include "reference/findings.hpp"
#include "reference/whole_matrix.hpp"

namespace corr::reference {
namespace {

using BlockVisitor = std::function<void(const PairBlock&)>;

double adjacency_of(double r, const MatrixFunction& function) {
  if (std::isnan(r)) return r;
  const Adjacency kind = function.adjacency.value_or(Adjacency::unsigned_r);
  const double base = kind == Adjacency::unsigned_r ? std::abs(r)
                      : kind == Adjacency::hybrid   ? std::max(r, 0.0)
                                                    : (1 + r) / 2;
  const double adjacency = std::pow(base, power_of(function));
  return function.tom == Tom::signed_tom && kind == Adjacency::unsigned_r ? std::copysign(adjacency, r) : adjacency;
}

/// A power B multiplies an error by at most B. A root magnifies it without bound near 0, where it becomes error^B.
double magnification_by_power(const Job& job) {
  const double power = power_of(job.function);
  return power >= 1 ? power : std::pow(tolerance_of(job.precision), power - 1);
}

}  // namespace

class FunctionRecomputer::State {
 public:
  State(const Job& job, int threads, Index memory_bytes)
      : job_(job),
        function_(job.function),
        statistic_job_(statistic_of(job)),
        statistic_(statistic_job_, threads, memory_bytes / (function_.tom ? 2 : 1)),
        rows_of_links_(std::clamp<Index>(memory_bytes / 4 / (job.rows() * Index{sizeof(double)}), 1, 512)) {}

  void for_each_block(Indices rows, Indices columns, Recomputer::Skip skip, const BlockVisitor& visit) {
    if (!shrinking_) shrinking_ = find_shrinking(job_, statistic_);
    if (!whole_ && (function_.repair || function_.partial)) whole_.emplace(job_, statistic_, *shrinking_);
    const auto visit_near = [&](PairBlock block) {
      for (Index cell = 0; job_.reduces() && cell < std::ssize(block.pairs); ++cell) {
        const Index row = rows[block.rows.begin + cell / block.columns.size()];
        const Index column = columns[block.columns.begin + cell % block.columns.size()];
        if (!is_near(job_, row, column) || is_own_pair(job_, row, column)) block.pairs[cell].r = undefined;
      }
      visit(block);
    };
    function_.tom ? for_each_overlap(rows, columns, visit_near)
                  : for_each_before_overlap(rows, columns, skip, visit_near);
  }

  /// An overlap's sample is a square, whose side is as many whole rows as can be afforded.
  [[nodiscard]] Index pairs_per_second() const {
    const Index of_statistic = statistic_.pairs_per_second();
    if (!function_.tom) return of_statistic;
    constexpr Index products_per_second = 4'000'000'000;
    const Index side = std::min<Index>(2 * of_statistic / job_.rows(), 1 << 20);
    return std::min({of_statistic, side * side, products_per_second / job_.rows()}) + 1;
  }

  [[nodiscard]] bool rows_are_costly() const {
    return function_.tom && job_.rows() * job_.rows() > Recomputer::sample_seconds * statistic_.pairs_per_second();
  }

 private:
  /// Calls visit(rows, columns) for the positions of a grid of blocks, on the pool.
  void for_each_cell_of_grid(Range rows, Range columns, const std::function<void(Range, Range)>& visit) {
    constexpr Index side = 64;
    statistic_.pool().for_each(rows.pieces(side) * columns.pieces(side), [&](Index task, int) {
      visit(rows.piece(task / columns.pieces(side), side), columns.piece(task % columns.pieces(side), side));
    });
  }

  void for_each_before_overlap(Indices rows, Indices columns, Recomputer::Skip skip, const BlockVisitor& visit) {
    const auto finish = [&](PairBlock block) {
      for (Index cell = 0; cell < std::ssize(block.pairs); ++cell) {
        const Index row = rows[block.rows.begin + cell / block.columns.size()];
        const Index column = columns[block.columns.begin + cell % block.columns.size()];
        block.pairs[cell] = finished(block.pairs[cell], row, column);
      }
      visit(block);
    };
    if (!whole_) return statistic_.for_each_block(rows, columns, skip, finish);
    for_each_cell_of_grid({0, std::ssize(rows)}, {0, std::ssize(columns)}, [&](Range down, Range across) {
      finish({down, across, std::vector<Pair>(down.size() * across.size())});
    });
  }

  /// Takes the statistic's pair, unless the whole matrix is held.
  [[nodiscard]] Pair finished(Pair pair, Index row, Index column) const {
    const bool on_diagonal = job_.symmetric && row == column;
    if (whole_) {
      const Eigen::MatrixXd& values = whole_->values;
      pair.r = values(row, column);
      pair.scale = whole_->magnification;
      if (gives_covariances(job_)) pair.scale *= std::sqrt(values(row, row)) * std::sqrt(values(column, column));
    } else if (shrinking_) {
      pair.r = (*shrinking_)(pair.r, on_diagonal);
      if (on_diagonal && gives_covariances(job_)) pair.scale = std::max(pair.scale, shrinking_->target);
    }
    if (!has_adjacency(function_)) return pair;
    pair.r = on_diagonal ? 1 : adjacency_of(pair.r, function_);
    pair.scale *= magnification_by_power(job_);
    return pair;
  }

  /// A column for each variable: its adjacencies to all, with 0 for NaN and for itself.
  Eigen::MatrixXd links_of(Indices variables) {
    Eigen::MatrixXd links(job_.rows(), std::ssize(variables));
    const auto store = [&](const PairBlock& block) {
      for (Index i = block.rows.begin; i < block.rows.end; ++i) {
        for (Index j = block.columns.begin; j < block.columns.end; ++j) {
          links(j, i) = j == variables[i] || std::isnan(block(i, j).r) ? 0 : block(i, j).r;
        }
      }
    };
    for_each_before_overlap(variables, indices_in({0, job_.rows()}), Recomputer::Skip::nothing, store);
    return links;
  }

  void for_each_overlap(Indices rows, Indices columns, const BlockVisitor& visit) {
    const Range all_rows{0, std::ssize(rows)};
    const Range all_columns{0, std::ssize(columns)};
    const double scale = magnification_by_power(job_) * (whole_ ? whole_->magnification : 1);
    for (Index band = 0; band < all_rows.pieces(rows_of_links_); ++band) {
      const Range down = all_rows.piece(band, rows_of_links_);
      const Eigen::MatrixXd left = links_of(rows.subspan(down.begin, down.size()));
      const Eigen::RowVectorXd left_k = left.cwiseAbs().colwise().sum();
      for (Index strip = 0; strip < all_columns.pieces(rows_of_links_); ++strip) {
        const Range across = all_columns.piece(strip, rows_of_links_);
        const Eigen::MatrixXd right = links_of(columns.subspan(across.begin, across.size()));
        const Eigen::RowVectorXd right_k = right.cwiseAbs().colwise().sum();
        for_each_cell_of_grid({0, down.size()}, {0, across.size()}, [&](Range is, Range js) {
          const Eigen::MatrixXd shared =
              left.middleCols(is.begin, is.size()).transpose() * right.middleCols(js.begin, js.size());
          PairBlock block{
              {down.begin + is.begin, down.begin + is.end}, {across.begin + js.begin, across.begin + js.end}, {}};
          for (Index i = is.begin; i < is.end; ++i) {
            for (Index j = js.begin; j < js.end; ++j) {
              const Index partner = columns[across.begin + j];
              const double link = left(partner, i);
              const double overlap = std::abs(shared(i - is.begin, j - js.begin) + link) /
                                     (std::min(left_k[i], right_k[j]) + 1 - std::abs(link));
              block.pairs.push_back({.r = rows[down.begin + i] == partner ? 1 : overlap, .scale = scale});
            }
          }
          visit(block);
        });
      }
    }
  }

  const Job& job_;
  const MatrixFunction& function_;
  Job statistic_job_;
  Recomputer statistic_;
  Index rows_of_links_;
  /// Both are computed when the first block is asked for.
  std::optional<Shrinking> shrinking_;
  std::optional<WholeMatrix> whole_;
};

FunctionRecomputer::FunctionRecomputer(const Job& job, int threads, Index memory_bytes)
    : state_(std::make_unique<State>(job, threads, memory_bytes)) {}

FunctionRecomputer::~FunctionRecomputer() = default;

Index FunctionRecomputer::whole_matrix_bytes(const Job& job) {
  constexpr Index past_any_limit = 1 << 20;
  const Index side = std::min(job.rows(), past_any_limit);
  return (job.function.repair ? 3 : job.function.partial ? 2 : 0) * side * side * Index{sizeof(double)};
}

void FunctionRecomputer::for_each_block(Indices rows, Indices columns, Recomputer::Skip skip,
                                        const BlockVisitor& visit) {
  state_->for_each_block(rows, columns, skip, visit);
}

Index FunctionRecomputer::pairs_per_second() const { return state_->pairs_per_second(); }

bool FunctionRecomputer::rows_are_costly() const { return state_->rows_are_costly(); }

}  // namespace corr::reference

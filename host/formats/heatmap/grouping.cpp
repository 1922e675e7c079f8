#include "formats/heatmap/grouping.hpp"

#include <Eigen/Core>
#include <cmath>
#include <random>

#include "formats/heatmap/sketch.hpp"
#include "model/function.hpp"

namespace corr::heatmap {
namespace {

using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Index landmark_count = 256;
constexpr Index sample_count = 4096;
constexpr Index cluster_count = 256;
constexpr int refinements = 6;

/// Only a few batches run at once, which bounds the work space whatever the pool's size.
void for_batches(ThreadPool& pool, Index count, Index batch, const std::function<void(Range)>& work) {
  const Range all{0, count};
  constexpr Index most_at_once = 8;
  pool.for_each(all.pieces(batch), most_at_once, [&](Index index, int) { work(all.piece(index, batch)); });
}

/// One index from each of up to `wanted` equal runs. A fixed stride could meet only one of several interleaved groups.
Order spread_sample(Index count, Index wanted) {
  std::mt19937_64 random;
  Order sample(std::min(count, wanted));
  for (Index i = 0; i < std::ssize(sample); ++i) {
    const Range run{i * count / std::ssize(sample), (i + 1) * count / std::ssize(sample)};
    sample[i] = run.begin + static_cast<Index>(random() % run.size());
  }
  return sample;
}

struct Sample {
  Rows sketches;
  std::vector<double> deviations;
};

Sample sketch_sample(const Source& source, Method method, Index wanted, ThreadPool& pool) {
  const Sketcher sketcher(source, method);
  const Order rows = spread_sample(source.info().rows, wanted);
  Sample sample{Rows(rows.size(), sketcher.width()), std::vector<double>(rows.size())};
  pool.for_each(std::ssize(rows), [&](Index i, int) {
    sample.deviations[i] = sketcher.sketch({rows[i], rows[i] + 1}, &sample.sketches(i, 0)).front();
  });
  return sample;
}

Rows products(const Rows& left, const Rows& right) { return left * right.transpose(); }

/// The centre nearest to a point, given the point's products with all centres.
Index nearest(const Rows& products, Index point, const Eigen::VectorXf& half_squares) {
  Index best = 0;
  (products.row(point) - half_squares.transpose()).maxCoeff(&best);
  return best;
}

Eigen::VectorXf half_squares_of(const Rows& centres) { return centres.rowwise().squaredNorm() / 2; }

Rows k_means(const Rows& points, ThreadPool& pool) {
  Rows centres = points(spread_sample(points.rows(), cluster_count), Eigen::all);
  Order members(points.rows());
  for (int round = 0; round < refinements; ++round) {
    const Eigen::VectorXf half_squares = half_squares_of(centres);
    for_batches(pool, points.rows(), 256, [&](Range batch) {
      const Rows dots = products(points.middleRows(batch.begin, batch.size()), centres);
      for (Index i = 0; i < batch.size(); ++i) members[batch.begin + i] = nearest(dots, i, half_squares);
    });
    std::vector<float> sizes(centres.rows());
    for (Index i = 0; i < points.rows(); ++i) {
      centres.row(members[i]) += (points.row(i) - centres.row(members[i])) / ++sizes[members[i]];
    }
  }
  return centres;
}

Matrix<float> distances_between(const Rows& points) {
  const Rows dots = products(points, points);
  Matrix<float> distances(points.rows(), points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      distances(i, j) = distances(j, i) = std::sqrt(std::max(0.0F, dots(i, i) + dots(j, j) - 2 * dots(i, j)));
    }
  }
  return distances;
}

/// Long profiles are compared by direction, which keeps a group's weak members beside its strong ones.
Rows line_up(const Rows& centres) {
  Rows compared = centres;
  if (centres.cols() == landmark_count) {
    for (Index i = 0; i < compared.rows(); ++i) compared.row(i).normalize();
  }
  return centres(order_by_distance(distances_between(compared)), Eigen::all);
}

struct Place {
  std::int32_t cluster;
  /// How far the variable leans towards the next cluster rather than the previous one.
  float lean;
};

/// A variable's profile is its sketch times the landmarks. The two products are folded into one here.
std::vector<Place> place_variables(const Sketcher& sketcher, Index count, const Rows& landmarks, const Rows& centres,
                                   ThreadPool& pool) {
  const Rows weights = products(centres, landmarks.transpose());
  const Eigen::VectorXf half_squares = half_squares_of(centres);
  const Index last = centres.rows() - 1;
  std::vector<Place> places(count);
  for_batches(pool, count, sketcher.batch_rows(), [&](Range batch) {
    Rows sketches(batch.size(), sketcher.width());
    const std::vector<double> deviations = sketcher.sketch(batch, sketches.data());
    const Rows dots = products(sketches, weights);
    for (Index i = 0; i < batch.size(); ++i) {
      const Index cluster = nearest(dots, i, half_squares);
      const float lean = dots(i, std::min(cluster + 1, last)) - dots(i, std::max<Index>(cluster - 1, 0));
      places[batch.begin + i] = {static_cast<std::int32_t>(deviations[i] == 0 ? last + 1 : cluster), lean};
    }
  });
  return places;
}

/// Turns the correlations of a sample into its adjacencies or overlaps. Each sampled variable stands for many.
void estimate_network(const Job& job, Rows& r) {
  const math::ValueMap adjacency = adjacency_map(job);
  r = r.unaryExpr([&](float value) { return adjacency(value); });
  if (!job.function.tom) return;
  r.diagonal().setZero();
  const float weight = static_cast<float>(job.rows()) / static_cast<float>(std::max<Index>(r.rows(), 1));
  const Rows shared = products(r, r);
  const Eigen::VectorXf k = weight * r.cwiseAbs().rowwise().sum();
  for (Index i = 0; i < r.rows(); ++i) {
    for (Index j = 0; j < r.cols(); ++j) {
      r(i, j) = std::abs(weight * shared(i, j) + r(i, j)) / (std::min(k[i], k[j]) + 1 - std::abs(r(i, j)));
    }
  }
}

}  // namespace

Order order_by_profile(Matrix<float> profiles) {
  const Rows points = Eigen::Map<const Rows>(profiles.data(), profiles.rows(), profiles.columns());
  profiles = {};
  return order_by_distance(distances_between(points));
}

Order order_by_sketch(const Source& variables, const Source& partners, Method method, ThreadPool& pool) {
  const Rows landmarks = sketch_sample(partners, method, landmark_count, pool).sketches;
  const Rows centres =
      k_means(products(sketch_sample(variables, method, sample_count, pool).sketches, landmarks), pool);
  const Rows lined_up = line_up(centres);
  const Index count = variables.info().rows;
  const std::vector<Place> places = place_variables(Sketcher(variables, method), count, landmarks, lined_up, pool);
  Order order = input_order(count);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::tie(places[a].cluster, places[a].lean, a) < std::tie(places[b].cluster, places[b].lean, b);
  });
  return order;
}

std::vector<double> estimate_values(const Job& job) {
  ThreadPool here(0);
  const Sample left = sketch_sample(*job.left, job.method, landmark_count, here);
  const Sample right = sketch_sample(*job.right, job.method, landmark_count, here);
  Rows r = products(left.sketches, right.sketches);
  if (has_adjacency(job.function)) estimate_network(job, r);
  std::vector<double> values;
  for (Index i = 0; i < r.rows(); ++i) {
    for (Index j = 0; j < r.cols(); ++j) {
      if (job.symmetric && i == j) continue;
      const double scale = gives_covariances(job) ? left.deviations[i] * right.deviations[j] : 1;
      values.push_back(job.fisher_z ? std::atanh(r(i, j)) : job.function.distance ? 1 - r(i, j) : r(i, j) * scale);
    }
  }
  return values;
}

}  // namespace corr::heatmap

#include "formats/heatmap/linkage.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace corr::heatmap {
namespace {

template <class Distance>
Matrix<float> distances_of(Index count, Distance distance) {
  Matrix<float> distances(count, count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) distances(i, j) = distances(j, i) = i == j ? 0 : distance(i, j);
  }
  return distances;
}

double path_length(const Matrix<float>& distances, const Order& order) {
  double length = 0;
  for (std::size_t i = 1; i < order.size(); ++i) length += distances(order[i - 1], order[i]);
  return length;
}

/// A cluster, as every order that flipping its branches can give.
using Cluster = std::vector<Order>;

double mean_distance(const Matrix<float>& distances, const Order& first, const Order& second) {
  double sum = 0;
  for (const Index i : first) {
    for (const Index j : second) sum += distances(i, j);
  }
  return sum / static_cast<double>(first.size() * second.size());
}

Cluster join(const Cluster& first, const Cluster& second) {
  Cluster joined;
  for (const Order& head : first) {
    for (const Order& tail : second) {
      Order order = head;
      order.insert(order.end(), tail.begin(), tail.end());
      joined.push_back(order);
      joined.emplace_back(order.rbegin(), order.rend());
    }
  }
  return joined;
}

Cluster cluster_plainly(const Matrix<float>& distances) {
  std::vector<Cluster> clusters;
  for (Index i = 0; i < distances.rows(); ++i) clusters.push_back({{i}});
  while (clusters.size() > 1) {
    std::tuple<double, Index, Index> best{INFINITY, 0, 0};
    for (Index i = 0; i < std::ssize(clusters); ++i) {
      for (Index j = 0; j < i; ++j)
        best = std::min(best, {mean_distance(distances, clusters[i][0], clusters[j][0]), i, j});
    }
    const auto [distance, later, earlier] = best;
    clusters[earlier] = join(clusters[earlier], clusters[later]);
    clusters.erase(clusters.begin() + later);
  }
  return clusters.front();
}

TEST(Linkage, FindsTheShortestOrderOfTheAverageLinkageTree) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform;
  for (int round = 0; round < 100; ++round) {
    const Matrix<float> distances = distances_of(1 + round % 10, [&](Index, Index) { return uniform(random); });
    const Order got = order_by_distance(distances);
    const Cluster allowed = cluster_plainly(distances);
    ASSERT_NE(std::find(allowed.begin(), allowed.end(), got), allowed.end());
    for (const Order& other : allowed) ASSERT_LE(path_length(distances, got), path_length(distances, other) + 1e-5);
  }
}

TEST(Linkage, ListsEveryLeafOnceWhenAllDistancesTie) {
  Order order = order_by_distance(distances_of(200, [](Index, Index) { return 0.1F; }));
  std::sort(order.begin(), order.end());
  EXPECT_EQ(order, input_order(200));
}

}  // namespace
}  // namespace corr::heatmap

#include "formats/heatmap/linkage.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/range.hpp"

namespace corr::heatmap {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The leaves come first, and every node after its children.
struct Node {
  std::array<Index, 2> children{};
  Index size = 1;
  /// Where its leaves lie when no branch is flipped.
  Range span{};
};
using Tree = std::vector<Node>;

/// Follows nearest neighbours until two clusters are each other's, which takes quadratic time in all.
Tree average_linkage(const Matrix<float>& distances) {
  const Index count = distances.rows();
  Matrix<float> between(count, count);
  std::copy_n(distances.data(), count * count, between.data());
  Tree tree(count);
  Order alive = input_order(count);
  Order node_of = alive;
  Order chain;
  while (alive.size() > 1) {
    if (chain.empty()) chain.push_back(alive.front());
    const Index last = chain.back();
    const Index previous = chain.size() > 1 ? chain[chain.size() - 2] : -1;
    Index nearest = previous;  // It wins ties, or the chain could go round.
    for (const Index other : alive) {
      if (other != last && (nearest < 0 || between(last, other) < between(last, nearest))) nearest = other;
    }
    if (nearest != previous) {
      chain.push_back(nearest);
      continue;
    }
    const Index size = tree[node_of[previous]].size + tree[node_of[last]].size;
    const float share = static_cast<float>(tree[node_of[last]].size) / static_cast<float>(size);
    for (const Index other : alive) {
      between(previous, other) = between(other, previous) =
          std::lerp(between(previous, other), between(last, other), share);
    }
    tree.push_back({{node_of[previous], node_of[last]}, size});
    node_of[previous] = std::ssize(tree) - 1;
    std::erase(alive, last);
    chain.resize(chain.size() - 2);
  }
  return tree;
}

/// The dynamic program of Bar-Joseph, Gifford and Jaakkola. It calls a leaf by its place in the unflipped tree.
class LeafOrdering {
 public:
  LeafOrdering(Tree tree, const Matrix<float>& distances)
      : tree_(std::move(tree)),
        leaves_(distances.rows()),
        steps_(distances.rows(), distances.rows()),
        lengths_(distances.rows(), distances.rows()) {
    place_leaves();
    const Index count = distances.rows();
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < count; ++j) steps_(i, j) = distances(leaves_[i], leaves_[j]);
      lengths_(i, i) = 0;
    }
    for (Index node = count; node < std::ssize(tree_); ++node) measure(tree_[node]);
  }

  [[nodiscard]] Order best() const {
    const Node& root = tree_.back();
    const auto ends = least(child(root, 0).span, child(root, 1).span, [&](Index i, Index j) { return lengths_(i, j); });
    Order order;
    walk(root, ends[0], ends[1], order);
    return order;
  }

 private:
  [[nodiscard]] const Node& child(const Node& node, int side) const { return tree_[node.children[side]]; }

  void place_leaves() {
    tree_.back().span = {0, tree_.back().size};
    for (Index node = std::ssize(tree_) - 1; node >= 0; --node) {
      const Range span = tree_[node].span;
      if (span.size() == 1) {
        leaves_[span.begin] = node;
        continue;
      }
      const Index middle = span.begin + child(tree_[node], 0).size;
      tree_[tree_[node].children[0]].span = {span.begin, middle};
      tree_[tree_[node].children[1]].span = {middle, span.end};
    }
  }

  /// Where a path through all of a node's leaves can end if it starts at `leaf`.
  [[nodiscard]] Range far_ends(const Node& node, Index leaf) const {
    return node.size == 1 ? node.span : child(node, child(node, 0).span.contains(leaf) ? 1 : 0).span;
  }

  static void relax(float* best, float start, const float* steps, Range targets) {
    for (Index i = targets.begin; i < targets.end; ++i) {
      const float length = start + steps[i];
      best[i] = length < best[i] ? length : best[i];
    }
  }

  void measure(const Node& node) {
    // With the smaller branch outside, the inner loops are the long ones.
    const int outer = child(node, 0).size <= child(node, 1).size ? 0 : 1;
    const Node& from = child(node, outer);
    const Node& to = child(node, 1 - outer);
    std::vector<float> arrivals(to.span.end);
    for (Index first = from.span.begin; first < from.span.end; ++first) {
      float* lengths = &lengths_(first, 0);
      std::fill(arrivals.begin() + to.span.begin, arrivals.end(), infinity);
      std::fill(lengths + to.span.begin, lengths + to.span.end, infinity);
      const Range exits = far_ends(from, first);
      for (Index exit = exits.begin; exit < exits.end; ++exit) {
        relax(arrivals.data(), lengths[exit], &steps_(exit, 0), to.span);
      }
      for (Index entry = to.span.begin; entry < to.span.end; ++entry) {
        relax(lengths, arrivals[entry], &lengths_(entry, 0), far_ends(to, entry));
      }
      for (Index last = to.span.begin; last < to.span.end; ++last) lengths_(last, first) = lengths[last];
    }
  }

  template <class Cost>
  static std::array<Index, 2> least(Range firsts, Range seconds, Cost cost) {
    std::array<Index, 2> best{firsts.begin, seconds.begin};
    for (Index i = firsts.begin; i < firsts.end; ++i) {
      for (Index j = seconds.begin; j < seconds.end; ++j) {
        if (cost(i, j) < cost(best[0], best[1])) best = {i, j};
      }
    }
    return best;
  }

  void walk(const Node& node, Index first, Index last, Order& order) const {
    if (node.size == 1) return order.push_back(leaves_[first]);
    const int side = child(node, 0).span.contains(first) ? 0 : 1;
    const Node& from = child(node, side);
    const Node& to = child(node, 1 - side);
    const auto joint = least(far_ends(from, first), far_ends(to, last), [&](Index exit, Index entry) {
      return lengths_(first, exit) + steps_(exit, entry) + lengths_(entry, last);
    });
    walk(from, first, joint[0], order);
    walk(to, joint[1], last, order);
  }

  Tree tree_;
  Order leaves_;
  Matrix<float> steps_;
  /// Of the shortest path from one leaf to another through all leaves of the smallest branch that has both.
  Matrix<float> lengths_;
};

}  // namespace

Order input_order(Index count) {
  Order order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order order_by_distance(const Matrix<float>& distances) {
  if (distances.rows() < 3) return input_order(distances.rows());
  Order order = LeafOrdering(average_linkage(distances), distances).best();
  if (order.front() > order.back()) std::reverse(order.begin(), order.end());
  return order;
}

}  // namespace corr::heatmap

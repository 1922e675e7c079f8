#include "cpu/weighted_gaps.hpp"

#include "core/one_thread.hpp"
#include "cpu/vectorized.hpp"

namespace corr::cpu {
namespace {

template <class A, class B>
math::PairValue weighted_pair(math::Moment moment, const A* a, const B* b, math::Weights weights, Index count) {
  return math::exact_weighted_pair(OneThread{}, moment, a, b, weights, count);
}

}  // namespace

WeightedGaps::WeightedGaps(const MethodSetup& setup)
    : store_(setup.store),
      moment_(traits_of(setup.job.method).moment.value_or(math::Moment::pearson)),
      weights_(setup.job.weights != nullptr ? setup.job.weights->view() : math::Weights{}),
      in_gaps_(setup.workspace.per_row<math::OverlapWeights>(weights_.given() ? 1 : 0)) {
  if (weights_.given()) all_ = {setup.job.weights->total(), setup.job.weights->squares()};
}

void WeightedGaps::prepare(Index place) const {
  if (weights_.given()) *in_gaps_[place] = in_gaps_of_both(place, place);
}

math::OverlapWeights WeightedGaps::in_gaps_of_both(Index a, Index b) const {
  long double total = 0;
  long double squares = 0;
  for (Index first = 0; first < store_.observations(); first += word_bits) {
    const Word either = store_.presence(a)[first / word_bits] | store_.presence(b)[first / word_bits];
    for_each_bit(~either & low_bits(store_.observations() - first), first, [&](Index k) {
      total += weights_.values[k];
      squares += weights_.values[k] * weights_.values[k];
    });
  }
  return {static_cast<double>(total), static_cast<double>(squares)};
}

std::optional<math::OverlapWeights> WeightedGaps::overlap(Index a, Index b) const {
  // The same share that MomentGaps asks of a row's squares.
  constexpr double least_share = 0.05;
  const math::OverlapWeights both = in_gaps_of_both(a, b);
  const math::OverlapWeights shared{all_.total - in_gaps_[a]->total - in_gaps_[b]->total + both.total,
                                    all_.squares - in_gaps_[a]->squares - in_gaps_[b]->squares + both.squares};
  return shared.total >= least_share * all_.total && shared.suit(moment_) ? std::optional(shared) : std::nullopt;
}

math::PairValue WeightedGaps::recompute(Index a, Index b) const {
  return store_[a].visit([&]<class A>(const A* x) {
    return store_[b].visit([&]<class B>(const B* y) {
      return vectorized<weighted_pair<A, B>>(moment_, x, y, weights_, store_.observations());
    });
  });
}

}  // namespace corr::cpu

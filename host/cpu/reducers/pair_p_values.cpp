#include "cpu/reducers/pair_p_values.hpp"

#include <array>

#include "cpu/vectorized.hpp"

namespace corr::cpu {
namespace {

/// Pairs that get their p together. The loops always take a whole group, since the scalar end of a vector loop may
/// round differently.
class PValueGroup {
 public:
  /// `shared` is the curve of all its pairs, or null if their n differ.
  PValueGroup(math::StudentTest student, const math::StudentCurve* shared) : student_(student), shared_(shared) {}

  void add(math::KeptPair& pair) {
    pairs_[size_] = &pair;
    r_[size_] = pair.r;
    n_[size_] = pair.n;
    if (++size_ == capacity) flush();
  }

  void flush() {
    if (size_ == 0) return;
    const Values p = shared_ != nullptr ? vectorized<for_one_n>(this) : vectorized<for_each_n>(this);
    for (int index = 0; index < size_; ++index) pairs_[index]->p = p[index];
    size_ = 0;
  }

 private:
  static constexpr int capacity = 64;
  using Values = std::array<double, capacity>;

  static Values for_one_n(const PValueGroup* group) {
    Values p;
    for (int index = 0; index < capacity; ++index) p[index] = (*group->shared_)(group->r_[index]);
    return p;
  }

  static Values for_each_n(const PValueGroup* group) {
    Values p;
    for (int index = 0; index < capacity; ++index)
      p[index] = group->student_.p_value(group->r_[index], group->n_[index]);
    return p;
  }

  math::StudentTest student_;
  const math::StudentCurve* shared_;
  std::array<math::KeptPair*, capacity> pairs_{};
  Values r_{};
  Values n_{};
  int size_ = 0;
};

}  // namespace

void fill_in_p(const Job& job, std::span<math::KeptPair> pairs) {
  if (traits_of(job.method).p_values != math::PValues::student) return;
  const Index observations = job.observations();
  const math::StudentCurve curve = job.student_test().curve(static_cast<double>(observations));
  PValueGroup complete(job.student_test(), &curve);
  PValueGroup with_gaps(job.student_test(), nullptr);
  for (math::KeptPair& pair : pairs) (pair.n == observations ? complete : with_gaps).add(pair);
  complete.flush();
  with_gaps.flush();
}

}  // namespace corr::cpu

#include <algorithm>

#include "cpu/pair_method.hpp"

namespace corr::cpu {
namespace {

template <class T>
class CopiedValues final : public PairMethod<T> {
 public:
  explicit CopiedValues(const MethodSetup& setup) : given_(*setup.job.given) {}

  void prepare(Index /*place*/, int /*worker*/) const override {}

  void compute(const PairBlock<T>& block) const override {
    for (Index i = 0; i < block.r.rows; ++i) {
      const double* row =
          &given_.values(block.rows.begin + i - given_.first_row, block.columns.begin - given_.first_column);
      const Index first = block.first_partner(i);
      std::copy(row + first, row + block.r.columns, block.r.row(i) + first);
    }
  }

 private:
  const GivenValues& given_;
};

}  // namespace

template <class T>
std::unique_ptr<PairMethod<T>> make_given_values(const MethodSetup& setup) {
  return std::make_unique<CopiedValues<T>>(setup);
}

template std::unique_ptr<PairMethod<float>> make_given_values(const MethodSetup&);
template std::unique_ptr<PairMethod<double>> make_given_values(const MethodSetup&);

}  // namespace corr::cpu

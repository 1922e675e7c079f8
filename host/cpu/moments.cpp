#include "cpu/moment_gaps.hpp"
#include "cpu/sorting.hpp"
#include "cpu/unit_rows.hpp"

namespace corr::cpu {
namespace {

/// Pearson, covariance, cosine and bicor.
template <class T>
class Moments final : public PairMethod<T> {
 public:
  explicit Moments(const MethodSetup& setup)
      : job_(setup.job),
        store_(setup.store),
        moment_(*traits_of(job_.method).moment),
        units_(setup),
        gaps_(setup, units_),
        sorter_(setup.workspace, sorted_length()),
        sorted_(setup.workspace.per_worker<double>(sorted_length())) {}

  void prepare(Index place, int worker) const override {
    const Row& row = store_[place];
    gaps_.prepare(place);
    if (moment_ != math::Moment::bicor || row.present == 0 || row.zero_mad) return units_.prepare(place, row);
    row.visit([&](const auto* values) {
      double* next = sorted_[worker];
      for (const RowSorter::Entry entry : sorter_.sort(row, worker)) *next++ = values[entry.observation];
    });
    const math::Centring biweights = math::biweight_centring(sorted_[worker], row.present, job_.max_outliers);
    if (biweights.cutoff == 0) store_.note_zero_mad(place);
    units_.prepare(place, row, biweights);
  }

  void compute(const PairBlock<T>& block) const override {
    units_.multiply(block);
    if (block.gaps && job_.missing != Missing::propagate) gaps_.correct(block);
    if (moment_ == math::Moment::covariance) finish_covariances(block);
  }

  [[nodiscard]] const UnitRows<T>* unit_rows() const override { return &units_; }

 private:
  [[nodiscard]] Index sorted_length() const { return moment_ == math::Moment::bicor ? store_.observations() : 0; }

  /// Scales the correlations of the pairs without gaps. Those with gaps are covariances already.
  void finish_covariances(const PairBlock<T>& block) const {
    for (Index i = 0; i < block.r.rows; ++i) {
      const UnitStats& a = units_.stats(block.left.begin + i);
      for (Index j = block.first_partner(i); j < block.r.columns; ++j) {
        const UnitStats& b = units_.stats(block.right.begin + j);
        T& value = block.r.row(i)[j];
        if (block.shared(i, j) == block.observations) {
          value = math::covariance_of<T>({value, a.spread, b.spread, a.centring.scale, b.centring.scale});
        }
        if (std::isinf(value)) covariance_out_of_range(job_);
      }
    }
  }

  const Job& job_;
  const RowStore& store_;
  math::Moment moment_;
  UnitRows<T> units_;
  MomentGaps<T> gaps_;
  RowSorter sorter_;
  Arrays<double> sorted_;
};

}  // namespace

template <class T>
std::unique_ptr<PairMethod<T>> make_moments(const MethodSetup& setup) {
  return std::make_unique<Moments<T>>(setup);
}

template std::unique_ptr<PairMethod<float>> make_moments(const MethodSetup&);
template std::unique_ptr<PairMethod<double>> make_moments(const MethodSetup&);

}  // namespace corr::cpu

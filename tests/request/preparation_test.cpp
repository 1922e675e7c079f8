// Every step on hard data, on each backend and from host and GPU memory, against the reference's own preparation.

#include <gtest/gtest.h>

#include <corr/corr.hpp>
#include <corr/option_table.hpp>
#include <corr/sparse.hpp>
#include <sstream>

#include "core/bytes.hpp"
#include "support/require_gpu.hpp"
#include "support/samples.hpp"

#if CORR_WITH_CUDA
#include "gpu/cuda.hpp"
#endif

namespace corr::testing {
namespace {

enum class Route { cpu, gpu, resident };

class Prepared : public ::testing::TestWithParam<Route> {
 protected:
  void SetUp() override {
    if (GetParam() != Route::cpu) require_gpu();
  }

  /// The sample where the route has its inputs.
  template <class T>
  MatrixView<const T> placed(const Sample<T>& sample) {
    MatrixView<const T> view = sample.view();
#if CORR_WITH_CUDA
    if (GetParam() != Route::resident) return view;
    const Index bytes = std::ssize(sample.values) * Index{sizeof(T)};
    void* copy = copies_.emplace_back(gpu::allocate_device(bytes)).get();
    gpu::check(cudaMemcpy(copy, view.data, bytes, cudaMemcpyHostToDevice), "upload");
    view.data = static_cast<const T*>(copy);
    view = view.on_gpu();
#endif
    return view;
  }

  /// `words` are names and values of options in turn. "z" and "w" stand for regressors and weights.
  Report expect_valid(const Data& input, Index observations, const std::string& words) {
    const Sample<double> regressors = make_sample<double>(Kind::gaussian, 7, observations, Gaps::none, 5);
    const Sample<double> weights = make_sample<double>(Kind::heavy_tailed, 1, observations, Gaps::none, 6);
    corr::Request request{.input = input, .validate = Coverage::full};
    request.options.device = GetParam() == Route::cpu ? Device::cpu : Device::gpu;
    request.files.out = "/dev/null";
    std::istringstream stream(words);
    for (std::string name, value; stream >> name >> value;) {
      const Input table = value == "z" ? regressors : weights;
      set_option(request, name, value == "z" || value == "w" ? OptionValue(Data(table)) : OptionValue(value));
    }
    try {
      Report report = engine_.run(request);
      EXPECT_GT(report.validation.value_or(Validation{}).pairs, 0) << words;
      return report;
    } catch (const Error& error) {
      ADD_FAILURE() << words << ", on " << observations << " observations: " << error.what();
      return {};
    }
  }

  Engine engine_;
  std::vector<std::shared_ptr<void>> copies_;
};

Sample<float> make_counts(Index rows, Index columns) {
  Sample<float> counts = make_sample(Kind::heavy_tailed, rows, columns);
  for (float& value : counts.values) value = std::min(std::floor(value), 200.0F);
  return counts;
}

TEST_P(Prepared, WeightsKeepTheAccuracyOnEveryKindOfRow) {
  for (const Gaps gaps : {Gaps::none, Gaps::scattered, Gaps::stretches}) {
    const Sample<double> x = make_sample<double>(Kind::mixed_moderate, 30, 333, gaps);
    for (const std::string method : {"pearson", "cosine", "covariance"}) {
      for (const std::string weights : {"weights w", "half_life 40", "half_life 1"}) {
        expect_valid(placed(x), x.columns, fmt::format("{} counts /dev/null method {}", weights, method));
        if (method != "covariance")
          expect_valid(placed(x), x.columns, fmt::format("{} precision f32 method {}", weights, method));
      }
    }
  }
}

TEST_P(Prepared, ResidualsKeepTheAccuracyWithEveryMethodAndRuleForGaps) {
  for (const Gaps gaps : {Gaps::none, Gaps::few_rows, Gaps::scattered, Gaps::stretches}) {
    const Sample<float> x = make_sample(Kind::mixed_moderate, 27, 150, gaps);
    for (const std::string more : {"method spearman", "method bicor max_outliers 0.1", "method covariance", "weights w",
                                   "precision f64 missing mean", "missing mean half_life 30", "missing propagate",
                                   "fdr 0.5", "query 3,20 top_k 4", "query 1,26 summary mean", "window 100 step 25"}) {
      expect_valid(placed(x), x.columns, "regress z detrend 1 " + more);
    }
  }
}

TEST_P(Prepared, LongRowsAndManyPanels) {
  const Sample<float> long_rows = make_sample(Kind::grouped, 5, 9001, Gaps::scattered);
  for (const std::string more : {"precision f64", "method spearman", "method bicor", "weights w method covariance"}) {
    expect_valid(placed(long_rows), long_rows.columns, "regress z " + more);
  }
  const Sample<float> many = make_sample(Kind::grouped, 2500, 40, Gaps::few_rows);
  engine_ = Engine({.gpu_memory = 8 * mib, .host_memory = 8 * mib});
  for (const std::string more : {"query 0-3,1200,2499 top_k 3", "missing mean query 7", "half_life 9 query 1,2400"}) {
    expect_valid(placed(many), many.columns, "regress z " + more);
  }
}

TEST_P(Prepared, RegressorsRowsAndObservationsMayPassAWholeBlock) {
  for (const Gaps gaps : {Gaps::none, Gaps::few_rows}) {
    const Sample<double> x = make_sample<double>(Kind::grouped, 67, 577, gaps);
    for (const int degree : {1, 32, 33, 75}) {
      expect_valid(placed(x), x.columns, fmt::format("regress z weights w detrend {}", degree));
    }
  }
}

TEST_P(Prepared, CountsTakeEveryStepInEitherLayout) {
  const Sample<float> counts = make_counts(70, 300);
  const Sample<float> turned = counts.transposed();
  for (const Input& input : {Input(placed(counts)), Input(placed(turned).transposed())}) {
    for (const std::string steps : {"normalize cpm transform log2p1", "normalize clr", "transform diff",
                                    "normalize median method spearman missing complete", "regress z"}) {
      const Report report = expect_valid(input, counts.columns,
                                         "observations ^3-9 variables ^5 min_nonzero 140 top_variance 20 " + steps);
      EXPECT_EQ(report.plan.rows, 20);
      if (GetParam() == Route::resident) {
        EXPECT_EQ(report[Phase::upload].amount, 0) << steps;
      }
    }
  }
}

TEST_P(Prepared, EncodedInputsAreStagedAfterTheirDecoding) {
  const Sample<std::uint8_t> counts = make_counts(40, 200).as<std::uint8_t>();
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> indices;
  std::vector<float> values;
  for (Index cell = 0; cell < std::ssize(counts.values); ++cell) {
    if (counts.values[cell] != 0) {
      indices.push_back(static_cast<std::int32_t>(cell % counts.columns));
      values.push_back(counts.values[cell]);
    }
    if ((cell + 1) % counts.columns == 0) starts.push_back(static_cast<std::int32_t>(values.size()));
  }
  for (const bool by_columns : {false, true}) {
    const SparseInput matrix{.rows = by_columns ? counts.columns : counts.rows,
                             .columns = by_columns ? counts.rows : counts.columns,
                             .column_major = by_columns,
                             .entries = std::ssize(values),
                             .starts = {starts.data(), ElementType::i32},
                             .indices = {indices.data(), ElementType::i32},
                             .values = {values.data(), ElementType::f32},
                             .variables_are_cells = by_columns};
    for (const Data& input :
         {Data(named_sparse(matrix, "x")), Data(by_columns ? counts.view().transposed() : counts.view())}) {
      for (const std::string steps : {"regress z", "weights w", "normalize cpm transform log2p1 regress z",
                                      "observations ^2 normalize median min_nonzero 9 top_variance 30 method bicor"}) {
        expect_valid(input, matrix.columns, steps);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, Prepared, ::testing::Values(Route::cpu));
INSTANTIATE_TEST_SUITE_P(Gpu, Prepared, ::testing::Values(Route::gpu, Route::resident));

}  // namespace
}  // namespace corr::testing

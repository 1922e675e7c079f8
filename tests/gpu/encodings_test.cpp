#include <gmock/gmock.h>

#include "core/bytes.hpp"
#include "support/encoded_sources.hpp"
#include "support/request.hpp"
#include "support/require_gpu.hpp"

// Whole jobs whose inputs cross the bus encoded.
namespace corr::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::array integer_methods{Method::pearson, Method::covariance, Method::cosine};

/// Spread over all of T's range, or as far as float holds it.
template <class T>
Sample<T> make_integers(Index rows, Index columns, std::uint64_t seed = 1) {
  Sample<float> sample = make_sample(Kind::mixed_moderate, rows, columns, Gaps::none, seed);
  constexpr float low = std::numeric_limits<T>::min();
  constexpr float high = std::numeric_limits<T>::max();
  for (float& value : sample.values) value = std::clamp((low + high) / 2 + value * (high - low) / 6, low, high);
  return sample.as<T>();
}

/// `least` gives many panels, and ring buffers shorter than a long row.
enum class Budget { roomy, least };
using enum Budget;

class Encodings : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }

  Answer ask_sources(Budget budget, const Request& request, const Source& x, const Source* y = nullptr) {
    return testing::ask_sources(resources(budget, job_of_sources(Device::gpu, request, x, y)), Device::gpu, request, x,
                                y, report_);
  }

  void check(Budget budget, Request request) {
    request.options.device = Device::gpu;
    Engine engine(resources(budget, ReferenceJob(request)));
    EXPECT_TRUE(is_right(request, ask(engine, request)));
    report_ = engine.last_report();
  }

  static Resources resources(Budget budget, Job job) {
    if (budget == roomy) return {.threads = 4};
    if (job.in_bands()) job.delivery = Delivery::blocks;
    try {
      Timeline timeline;
      Runtime({.gpu_memory = 1}).plan(job, timeline);
    } catch (const OutOfMemory& refusal) {
      return {.gpu_memory = refusal.bytes_needed(), .host_memory = mib / 2};
    }
    throw std::logic_error("a budget of one byte was not refused");
  }

  Report report_;
};

TEST_F(Encodings, ArraysCrossTheBusAtTheirOwnSizeInEitherOrder) {
  const auto x = make_integers<std::int16_t>(150, 700);
  const auto turned = x.transposed();
  const auto y = make_sample<double>(Kind::grouped, 40, 700, Gaps::scattered).transposed();
  for (const Input& input : {Input(x), Input(turned.view().transposed())}) {
    for (const Method method : {Method::pearson, Method::spearman, Method::bicor}) {
      check(least, {.x = input, .options = {.method = method}});
    }
    check(least, {.x = input, .y = y.view().transposed(), .tested = true});
    check(roomy, {.x = input});
    EXPECT_EQ(report_[Phase::upload].amount, 150 * 700 * 2);
  }
}

TEST_F(Encodings, BytesMultiplyExactly) {
  const auto x = make_integers<std::int8_t>(101, 4500);
  const auto y = make_integers<std::uint8_t>(18, 4500, 2).transposed();
  for (const Method method : integer_methods) {
    for (const Budget budget : {roomy, least}) {
      check(budget, {.x = x, .options = {.method = method, .precision = Precision::f64}, .tested = true});
      check(budget, {.x = y.view().transposed(), .y = x, .options = {.method = method}});
      EXPECT_EQ(report_.math, "int8");
    }
  }
  check(roomy, {.x = x, .selection = Selection{.top_k = 3}});
  check(least, {.x = x, .selection = Selection{.threshold = 0.4}});
  check(roomy, {.x = x, .options = {.math = Math::tensor}});
  EXPECT_EQ(report_.math, "tensor");
}

TEST_F(Encodings, TheLargestProductsDoNotOverflowOnLongRows) {
  // With this many rows, nothing but the length makes the product split.
  constexpr Index rows = 2050;
  constexpr Index columns = 140'000;
  std::vector<std::int8_t> values(rows + columns, -128);
  values[rows] = values[columns - 2] = 127;
  const MatrixView<const std::int8_t> shifted{values.data(), rows, columns, 1, 1};
  Engine engine;
  const Matrix<float> r = engine.correlate(shifted, {.method = Method::cosine, .device = Device::gpu});
  EXPECT_EQ(engine.last_report().math, "int8");
  const double expected = (128.0 * 128 * (columns - 4) - 4 * 127 * 128) / (128.0 * 128 * (columns - 2) + 2 * 127 * 127);
  for (const Index partner : {Index{1}, Index{2047}, rows - 1}) {
    EXPECT_FLOAT_EQ(r(0, partner), expected);
    EXPECT_FLOAT_EQ(r(partner, 0), expected);
  }
}

TEST_F(Encodings, UncalledGenotypesAreGapsUnderEveryRule) {
  const auto y = make_genotypes(9, 1203, Gaps::none, 2);
  const GenotypeSource right(y);
  for (const Gaps gaps : {Gaps::few_rows, Gaps::stretches}) {
    const auto x = make_genotypes(270, 1203, gaps);
    const GenotypeSource left(x);
    for (const Method method : integer_methods) {
      for (const Missing missing : {Missing::pairwise, Missing::propagate}) {
        Request request{.x = x, .options = {.method = method, .missing = missing, .precision = Precision::f64}};
        request.tested = method != Method::cosine;
        if (method == Method::pearson) request.options.min_overlap = 40;
        const Answer answer = ask_sources(roomy, request, left);
        EXPECT_EQ(report_.math, "int8");
        EXPECT_TRUE(is_right(request, answer));
        EXPECT_TRUE(ask_sources(least, request, left) == answer) << describe(request);
        request.y = y;
        EXPECT_TRUE(is_right(request, ask_sources(least, request, left, &right)));
      }
    }
  }
}

TEST_F(Encodings, GenotypesAreCutBetweenBytesAndReachOtherMethods) {
  const auto x = make_genotypes(3, 1'100'001, Gaps::scattered);
  const Request long_rows{.x = x};
  EXPECT_TRUE(is_right(long_rows, ask_sources(least, long_rows, GenotypeSource(x))));
  EXPECT_EQ(report_[Phase::upload].amount, 3 * 275'001);
  const auto y = make_genotypes(20, 1030, Gaps::few_rows);
  const Request ranks{.x = y, .options = {.method = Method::spearman}};
  EXPECT_TRUE(is_right(ranks, ask_sources(least, ranks, GenotypeSource(y))));
}

Sample<double> make_counts(Index rows, Index columns, Gaps gaps = Gaps::none) {
  Sample<double> counts = make_sample<double>(Kind::grouped, rows, columns, gaps);
  // One row is full, so that its task fills several buffers, and one is empty.
  for (Index cell = 0; cell < rows * columns; ++cell) {
    double& value = counts.values[cell];
    value = cell < columns ? 1 + cell % 5 : cell < 2 * columns || value < 1 ? 0 : std::floor(3 * value);
  }
  return counts;
}

TEST_F(Encodings, SparseEntriesAreScaledAndLoggedOnTheGpu) {
  const Sample<double> counts = make_counts(45, 9000);
  std::vector<double> scales(counts.columns);
  for (Index j = 0; j < counts.columns; ++j) scales[j] = static_cast<double>(j % 7) / 3;
  Sample<double> logged = counts;
  for (Index cell = 0; cell < std::ssize(counts.values); ++cell) {
    logged.values[cell] = std::log2(1 + counts.values[cell] * scales[cell % counts.columns]);
  }
  for (const bool by_observation : {false, true}) {
    for (const ElementType type : {ElementType::f32, ElementType::f64}) {
      const EntrySource x(counts, logged, {{}, type, false, scales, true}, by_observation);
      const EntrySource y(counts, counts, {{}, type, false}, !by_observation);
      Request request{.x = logged, .options = {.precision = Precision::f64}};
      EXPECT_TRUE(is_right(request, ask_sources(least, request, x)));
      request = {.x = counts, .y = logged};
      EXPECT_TRUE(is_right(request, ask_sources(least, request, y, &x)));
    }
  }
}

TEST_F(Encodings, SparseEntriesMayBeGapsUnlessTheSourceRulesThatOut) {
  const Sample<double> counts = make_counts(40, 300, Gaps::few_rows);
  const Request request{.x = counts, .tested = true};
  EXPECT_TRUE(is_right(request, ask_sources(roomy, request, EntrySource(counts, counts, {}, true))));
  const EntrySource untruthful(counts, counts, {.may_have_gaps = false}, true);
  EXPECT_THAT([&] { ask_sources(roomy, request, untruthful); }, ThrowsMessage<InputError>(HasSubstr("not finite")));
}

TEST_F(Encodings, StrayEntriesAreRefused) {
  const Sample<double> counts = make_counts(5, 30);
  EntrySource source(counts, counts, {}, false);
  const auto run = [&] { ask_sources(roomy, {.x = counts}, source); };
  source.misplaced_by = 1;
  EXPECT_THAT(run, ThrowsMessage<InputError>(HasSubstr("outside")));
  source.misplaced_by = 0;
  --source.entries_before.back();
  EXPECT_THAT(run, ThrowsMessage<InputError>(HasSubstr("more entries")));
}

}  // namespace
}  // namespace corr::testing

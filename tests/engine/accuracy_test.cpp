#include "engine/engine_test.hpp"

namespace corr::testing {
namespace {

constexpr std::array all_gaps{Gaps::none, Gaps::scattered, Gaps::few_rows, Gaps::stretches};

TEST_P(EngineTest, PearsonOnShapesAroundTileBorders) {
  constexpr std::array lengths{1, 2, 3, 7, 31, 33, 63, 64, 65, 127, 129, 255, 257, 511, 513, 1023, 1025, 2049};
  Random random(1);
  for (const Index rows : {1, 2, 3, 127, 128, 129, 255, 256, 257}) {
    for (const Precision precision : both_precisions) {
      const Request request{.options = {.precision = precision}};
      check({Kind::grouped, rows, random.pick(lengths), Gaps::none, precision}, request);
      check({Kind::grouped, rows, random.pick(lengths), Gaps::none, precision, 1 + random.below(300)}, request);
    }
  }
  for (const Index columns : lengths) check({Kind::gaussian, 1 + random.below(140), columns}, {});
  check({Kind::grouped, 1025, 67}, {});
  check({Kind::grouped, 1025, 9, Gaps::few_rows}, {.options = {.precision = Precision::f64}, .upper = true});
  check({Kind::grouped, 1, 50, Gaps::none, Precision::f32, 4099}, {});
  check({Kind::grouped, 4099, 50, Gaps::none, Precision::f32, 1}, {});
}

TEST_P(EngineTest, JobsOfManyPanelsAreRightInASample) {
  const auto tall = make_sample(Kind::grouped, 4500, 130);
  const auto wide = make_sample(Kind::heavy_tailed, 700, 2100, Gaps::few_rows);
  const auto many = make_sample(Kind::gaussian, 8300, 24);
  const std::vector<Request> requests{{.x = tall},
                                      {.x = wide},
                                      {.x = many, .selection = Selection{.top_k = 10}},
                                      {.x = many, .selection = Selection{.threshold = 0.7}}};
  for (const Request& request : requests) {
    Answer result = answer(request);
    const Validation outcome = validate(request, result, {.threads = full_validation(request).threads});
    EXPECT_TRUE(outcome.passed) << describe(request) << ": " << outcome.summary;
  }
}

TEST_P(EngineTest, EveryMethodOnRandomShapes) {
  Random random(2);
  for (std::uint64_t seed = 1; seed <= 120; ++seed) {
    const Method method = all_methods[seed % all_methods.size()];
    // Rows and columns are spread geometrically, under a limit on the reference's work.
    const auto columns = static_cast<Index>(std::exp2(13 * random.uniform()));
    const double most_rows = std::sqrt(6e5 / static_cast<double>(columns + 20));
    const auto rows = static_cast<Index>(1 + most_rows * std::sqrt(random.uniform()));
    const Index partners = random.uniform() < 0.3 ? 1 + random.below(rows) : 0;
    check({mixed_for(method), rows, columns, random.pick(all_gaps), random.pick(both_precisions), partners, seed},
          {.options = {.method = method, .precision = random.pick(both_precisions)}, .tested = seed % 5 == 0});
  }
}

TEST_P(EngineTest, EveryMethodPrecisionTypeAndRuleForGaps) {
  for (const Method method : all_methods) {
    for (const Missing missing : {Missing::pairwise, Missing::complete, Missing::propagate, Missing::error}) {
      const Gaps gaps = missing == Missing::error ? Gaps::none : Gaps::few_rows;
      for (const Precision precision : both_precisions) {
        const Request request{.options = {.method = method, .missing = missing, .precision = precision},
                              .tested = true};
        for (const Precision type : both_precisions) {
          for (const Index partners : {0, 5}) check({mixed_for(method), 19, 37, gaps, type, partners}, request);
        }
      }
    }
  }
}

TEST_P(EngineTest, EveryKindOfRowWithEveryPatternOfGaps) {
  for (int number = 0; number < static_cast<int>(Kind::mixed); ++number) {
    const auto kind = static_cast<Kind>(number);
    for (const Method method : all_methods) {
      if (method == Method::covariance && kind >= Kind::huge) continue;
      for (const Gaps gaps : {Gaps::none, Gaps::scattered, Gaps::stretches}) {
        for (const Precision precision : both_precisions) {
          check({kind, 11, gaps == Gaps::stretches ? 23 : 150, gaps, precision},
                {.options = {.method = method, .precision = precision}});
        }
      }
    }
  }
}

TEST_P(EngineTest, GapsAcrossTileBorders) {
  for (const Method method : all_methods) {
    check({Kind::grouped, 257, 12, Gaps::few_rows}, {.options = {.method = method}});
    check({Kind::ties, 129, 19, Gaps::scattered}, {.options = {.method = method}, .tested = true});
  }
}

TEST_P(EngineTest, LongSumsKeepThePromise) {
  for (const Index columns : {4097, 65'536, 200'003}) {
    for (const Kind kind : {Kind::near_one, Kind::offset, Kind::spiky, Kind::heavy_tailed, Kind::sparse}) {
      auto x = make_sample(kind, 3, columns);
      // Equal rows are the worst case: every rounding error has the same sign.
      std::copy_n(&x(0, 0), columns, &x(1, 0));
      auto gappy = x;
      gappy(1, 5) = static_cast<float>(gap);
      for (const Precision precision : both_precisions) {
        const std::string note = kind_names[static_cast<int>(kind)];
        check({.x = x, .options = {.precision = precision}, .note = note});
        check({.x = gappy, .options = {.precision = precision}, .note = note + ", one gap"});
      }
    }
  }
}

TEST_P(EngineTest, SpikesOfEveryHeightKeepThePromise) {
  // Which height loses most depends on how a backend cuts its sums, so try them all.
  for (const Index columns : {256, 1024, 8192}) {
    for (const Index place : {Index{0}, columns - 1}) {
      Sample<float> x{48, columns};
      for (Index i = 0; i < x.rows; ++i) {
        for (Index k = 0; k < columns; ++k) x(i, k) = k % 2 == 0 ? 1 : -1;
        x(i, place) = std::exp2(6 + static_cast<float>(i) / 5);
      }
      check({.x = x, .note = fmt::format("spikes at {}", place)});
    }
  }
}

TEST_P(EngineTest, EveryMethodOnVeryLongRows) {
  for (const Index columns : {65'537, 200'003}) {
    for (const Gaps gaps : {Gaps::none, Gaps::scattered}) {
      auto x = make_sample<double>(Kind::heavy_tailed, 3, columns, gaps);
      for (Index k = 0; k < columns; ++k) x(2, k) = std::round(x(2, k));
      const Precision precision = (columns == 65'537) == (gaps == Gaps::none) ? Precision::f32 : Precision::f64;
      for (const Method method : all_methods) {
        check({.x = x, .options = {.method = method, .precision = precision}, .tested = true, .upper = true});
      }
    }
  }
}

TEST_P(EngineTest, AnyNumberOfVeryLongRows) {
  // The number of rows decides how many blocks share each, and how much of a product's box is loaded.
  for (const Index rows : {1, 12, 13, 32, 33, 64, 65}) {
    check({Kind::offset, rows, 40'001}, {});
    check({Kind::grouped, rows, 40'001, Gaps::few_rows, Precision::f64, 7}, {.options = {.precision = Precision::f32}});
  }
}

TEST_P(EngineTest, MillionsOfEqualTermsDoNotDrift) {
  constexpr Index length = 4'200'037;
  Sample<float> x{2, length};
  // With a period of 10, each row is 1 in three places, of which they share two.
  for (Index k = 0; k < length; ++k) {
    x(0, k) = k % 10 < 3 ? 1 : 0;
    x(1, k) = k % 10 >= 1 && k % 10 < 4 ? 1 : 0;
  }
  for (Index k = length / 10 * 10; k < length; ++k) x(0, k) = gap;
  for (const Method method : {Method::pearson, Method::spearman}) {
    const Answer found = answer({.x = x, .options = {.method = method, .precision = Precision::f64}});
    EXPECT_NEAR(found.r(0, 1), 11.0 / 21, 1e-12) << name_of(method);
  }
}

TEST_P(EngineTest, RanksOfARotatedRowHaveTheirClosedForm) {
  constexpr Index length = 100'000;
  constexpr Index shift = 20'000;
  Sample<double> x{2, length};
  for (Index k = 0; k < length; ++k) {
    x(0, k) = static_cast<double>(k);
    x(1, k) = static_cast<double>((k + shift) % length);
  }
  constexpr double n = length;
  constexpr double swapped = shift * (n - shift);
  EXPECT_NEAR(engine().correlate(x.view(), aimed({Method::kendall}))(0, 1), 1 - 4 * swapped / (n * (n - 1)), 1e-12);
  EXPECT_NEAR(engine().correlate(x.view(), aimed({Method::spearman}))(0, 1), 1 - 6 * swapped / (n * n - 1), 1e-12);
}

TEST_P(EngineTest, BicorWithAFarOutlier) {
  auto x = make_sample<double>(Kind::grouped, 6, 41, Gaps::few_rows);
  for (Index k = 0; k < x.columns; ++k) x(3, k) *= 1e-150;
  x(0, 7) = x(1, 7) = x(3, 7) = 1e150;
  x(2, 9) = -1e300;
  for (const Precision precision : both_precisions) {
    check({.x = x, .options = {.method = Method::bicor, .precision = precision}});
  }
}

}  // namespace
}  // namespace corr::testing

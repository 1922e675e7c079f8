#include <gmock/gmock.h>

#include <corr/corr.hpp>

#include "support/split_edges.hpp"

namespace corr::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(SplitEdges, EachFieldGoesToItsArray) {
  Engine engine;
  for (const Index count : {0, 1, 1000, 200'001}) {
    SplitEdges<float> narrow(count);
    SplitEdges<double> wide(count);
    engine.split_into(narrow.arrays(), narrow.edges);
    engine.split_into(wide.arrays(), wide.edges);
    EXPECT_EQ(narrow.wrong(), 0) << count;
    EXPECT_EQ(wide.wrong(), 0) << count;
  }
}

TEST(SplitEdges, FieldsMayBeLeftOut) {
  SplitEdges<float> split(2);
  Engine().split_into({.n = split.arrays().n}, split.edges);
  EXPECT_THAT(split.n, ::testing::ElementsAre(3, 4));
}

TEST(SplitEdges, UnfitArraysAreRefusedBeforeAnyIsWritten) {
  SplitEdges<float> split(10);
  const auto with_p = [&](MatrixView<double> p) {
    return [&split, p] { Engine().split_into({.row = split.arrays().row, .p = p}, split.edges); };
  };
  const auto names_p = ThrowsMessage<UsageError>(HasSubstr("for p must be one row of 10"));
  EXPECT_THAT(with_p({split.p.data(), 1, 9}), names_p);
  EXPECT_THAT(with_p({split.p.data(), 1, 10, 10, 0}), names_p);
  EXPECT_THAT(with_p(split.arrays().p.on_gpu()), ThrowsMessage<UsageError>(HasSubstr("all in host memory")));
  EXPECT_THAT(split.row, ::testing::Each(0));
}

}  // namespace
}  // namespace corr::testing

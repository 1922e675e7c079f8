#include "decode.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "gpu/cuda.hpp"
#include "integer_moments.hpp"
#include "support/encoded_sources.hpp"
#include "support/require_gpu.hpp"

// Each kernel by itself, beside what the host makes of the same bytes.
namespace corr::testing {
namespace {

using kernels::IntegerRows;

constexpr std::array<std::pair<Index, Index>, 5> shapes{{{1, 1}, {3, 130}, {33, 31}, {70, 5}, {5, 20001}}};

class DecodeKernels : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }

  template <class T>
  T* upload(const std::vector<T>& values) {
    void* copy = buffers_.emplace_back(gpu::allocate_device(std::ssize(values) * Index{sizeof(T)})).get();
    gpu::check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice), "upload");
    return static_cast<T*>(copy);
  }

  template <class T>
  static std::vector<T> download(const T* from, Index count) {
    std::vector<T> values(count);
    gpu::check(cudaGetLastError(), "launch");
    gpu::check(cudaMemcpy(values.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost), "download");
    return values;
  }

  /// Whether decoding gives these values, where one that is not finite stands for any such.
  template <class T, class Decode>
  bool decodes_to(const Sample<T>& expected, Decode decode) {
    T* out = upload(std::vector<T>(expected.values.size(), -77));
    decode(kernels::RawRows{out, sizeof(T) == 8, expected.rows, expected.columns, expected.columns});
    return std::ranges::equal(download(out, std::ssize(expected.values)), expected.values,
                              [](T a, T b) { return a == b || (!std::isfinite(a) && !std::isfinite(b)); });
  }

  kernels::EncodedLines upload_genotypes(const Sample<float>& sample) {
    std::vector<std::uint8_t> lines;
    for (Index i = 0; i < sample.rows; ++i) {
      std::ranges::copy(pack_genotypes(sample.view().row(i), sample.columns), std::back_inserter(lines));
    }
    return {upload(lines), std::nullopt, false, ceil_div(sample.columns, 4)};
  }

 private:
  std::vector<gpu::DeviceMemory> buffers_;
};

TEST_F(DecodeKernels, AnyBitsOfEveryTypeDecodeAsOnTheHost) {
  Random random(1);
  for (int code = 0; code <= static_cast<int>(ElementType::bf16); ++code) {
    for (const auto& [rows, columns] : shapes) {
      Input array;
      array.type = static_cast<ElementType>(code);
      const Index element = bytes_of(array.type);
      std::vector<std::uint8_t> bytes(rows * columns * element);
      for (std::uint8_t& byte : bytes) byte = random.below(8) == 0 ? 0 : random.below(256);
      array.data = bytes.data();
      for (const bool column_major : {false, true}) {
        const kernels::EncodedLines lines{upload(bytes), array.type, column_major,
                                          (column_major ? rows : columns) * element};
        array.row_stride_bytes = column_major ? element : lines.pitch_bytes;
        array.column_stride_bytes = column_major ? lines.pitch_bytes : element;
        const auto is_as_on_host = [&, shape = std::pair(rows, columns)]<class T>(T) {
          Sample<T> expected{shape.first, shape.second};
          convert(array, {0, expected.rows}, {0, expected.columns}, expected.values.data(), expected.columns);
          return decodes_to(expected, [&](const auto& out) { kernels::decode_lines(lines, out, nullptr); });
        };
        EXPECT_TRUE(float_type_for(array.type) == Precision::f32 ? is_as_on_host(0.0F) : is_as_on_host(0.0))
            << "type " << code << ", " << rows << " x " << columns << ", column-major " << column_major;
      }
    }
  }
}

TEST_F(DecodeKernels, GenotypesFollowPlinksCodes) {
  const kernels::EncodedLines one_byte{upload(std::vector<std::uint8_t>{0b11'10'01'00}), std::nullopt, false, 1};
  EXPECT_TRUE(decodes_to(Sample<float>{1, 4, {2, float{gap}, 1, 0}},
                         [&](const auto& out) { kernels::decode_lines(one_byte, out, nullptr); }));
  for (const auto& [rows, columns] : shapes) {
    const Sample<float> sample = make_genotypes(rows, columns, Gaps::scattered);
    EXPECT_TRUE(
        decodes_to(sample, [&](const auto& out) { kernels::decode_lines(upload_genotypes(sample), out, nullptr); }));
  }
}

TEST_F(DecodeKernels, EntriesAreScaledThenLoggedAndTheRestIsZero) {
  const std::vector<kernels::NarrowEntry> narrow{{5, 1.5}, {0, 3}};
  const std::vector<kernels::WideEntry> wide{{5, 1.5}, {0, 3}};
  const double* scales = upload(std::vector{1.0, 9.0, 10.0});
  const auto decoding = [](const kernels::EncodedEntries& entries) {
    return [entries](const auto& out) { kernels::decode_entries(entries, out, nullptr); };
  };
  EXPECT_TRUE(decodes_to(Sample<float>{2, 3}, decoding({upload(narrow), true, 0})));
  EXPECT_TRUE(decodes_to(Sample<float>{2, 3, {3, 0, 0, 0, 0, 1.5}}, decoding({upload(narrow), true, 2})));
  EXPECT_TRUE(decodes_to(Sample<double>{2, 3, {3, 0, 0, 0, 0, 15}}, decoding({upload(wide), false, 2, scales})));
  EXPECT_TRUE(decodes_to(Sample<float>{2, 3, {2, 0, 0, 0, 0, 4}}, decoding({upload(narrow), true, 2, scales, true})));
}

TEST_F(DecodeKernels, GenotypesSplitIntoValuesSquaresAndGapsWithTheirTotals) {
  for (const auto& [count, columns] : shapes) {
    Sample<float> sample = make_genotypes(count, columns, Gaps::scattered);
    IntegerRows rows{.depth = round_up(columns, IntegerRows::alignment), .genotypes = true};
    rows.data = upload(std::vector<std::int8_t>(count * rows.stride(), 77));
    rows.totals = upload(std::vector<kernels::IntegerTotals>(count));
    kernels::PanelView panel;
    panel.raw = {.rows = count, .columns = columns};
    panel.stats = upload(std::vector<math::RowStats>(count));
    panel.summary = upload(std::vector<kernels::PanelSummary>(1));
    kernels::decode_integers(upload_genotypes(sample), count, columns, rows, nullptr);
    kernels::measure_integers(panel, rows, math::Moment::pearson, nullptr);

    std::vector<std::int8_t> parts(count * rows.stride());
    const std::vector<kernels::IntegerTotals> totals = download(rows.totals, count);
    for (Index i = 0; i < count; ++i) {
      std::int8_t* row = &parts[i * rows.stride()];
      for (Index j = 0; j < columns; ++j) {
        row[j] = static_cast<std::int8_t>(std::isnan(sample(i, j)) ? 0 : sample(i, j));
        row[rows.depth + j] = static_cast<std::int8_t>(row[j] * row[j]);
        row[2 * rows.depth + j] = std::isnan(sample(i, j)) ? 1 : 0;
      }
      EXPECT_EQ(totals[i].values, std::accumulate(row, row + columns, 0));
      EXPECT_EQ(totals[i].squares, std::accumulate(row + rows.depth, row + 2 * rows.depth, 0));
    }
    EXPECT_TRUE(download(rows.data, std::ssize(parts)) == parts) << count << " x " << columns;
    const auto is_gap = [](float value) { return std::isnan(value); };
    const kernels::PanelSummary summary = download(panel.summary, 1).front();
    EXPECT_EQ(summary.missing_cells, std::ranges::count_if(sample.values, is_gap));
    if (summary.missing_cells == 0) continue;
    const Index first = std::ranges::find_if(sample.values, is_gap) - sample.values.begin();
    EXPECT_EQ(~summary.first_missing_inverted, (first / columns << 32) + first % columns);
  }
}

TEST_F(DecodeKernels, FinishingLosesNothingWhereTheSumsCancel) {
  // Two rows of 2^30 values that are all 127 but for one 126, in different places: r is -1 / (n - 1).
  constexpr Index n = Index{1} << 30;
  constexpr Index splits = 1 << 14;
  constexpr Index products = 127 * 127 * n - 2 * Index{127};
  std::vector<std::int32_t> sums(splits, static_cast<std::int32_t>(products / splits));
  sums.front() += products % splits;
  const kernels::IntegerSide side{upload(std::vector{math::RowStats{.centring = {}, .present = n}}),
                                  upload(std::vector{kernels::IntegerTotals{127 * n - 1, 127 * 127 * n - 253}})};
  double* r = upload(std::vector{0.0});
  kernels::finish_integers(
      {.left = side, .right = side, .observations = n, .rows = 1, .columns = 1, .sums = {upload(sums), 1, 1, splits}},
      {.rows = 1, .columns = 1, .f64 = true, .r = {r, 1}, .n = {}, .p = {}}, nullptr);
  EXPECT_DOUBLE_EQ(download(r, 1).front(), -1.0 / (n - 1));
}

}  // namespace
}  // namespace corr::testing

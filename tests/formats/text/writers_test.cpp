#include <gtest/gtest.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <random>

#include "files/output_file.hpp"
#include "formats/text/named_variables.hpp"
#include "formats/text/read_back.hpp"
#include "formats/text/text_edges.hpp"
#include "formats/text/text_matrix.hpp"
#include "support/scratch_folder.hpp"

namespace corr::testing {
namespace {

/// What `write` puts in a file, unpacked.
template <class Write>
std::string text_from(const TextOptions& options, Write write) {
  const ScratchFolder folder;
  OutputFile file(folder.path("out"));
  write(file);
  file.commit();
  return options.gzip ? gunzip(folder.read("out")) : folder.read("out");
}

std::string matrix_text(const Job& job, Quantity quantity, const TextOptions& options, const std::vector<Block>& bands,
                        int threads = 0) {
  return text_from(options, [&](OutputFile& file) {
    ThreadPool pool(threads);
    TextMatrixWriter writer(file, job, quantity, options, pool);
    for (const Block& band : bands) writer.write(band);
    writer.finish();
  });
}

std::string edge_text(const Job& job, const TextOptions& options, std::span<const Edge> edges, int threads = 0) {
  return text_from(options, [&](OutputFile& file) {
    ThreadPool pool(threads);
    TextEdgeWriter writer(file, job, options, pool);
    for (const auto part : {edges.first(edges.size() / 3), edges.subspan(edges.size() / 3)}) {
      if (!part.empty()) writer.write(part);
    }
    writer.finish();
  });
}

TEST(TextMatrix, WritesNamesOrIndicesAroundEachKindOfValue) {
  const MemorySource left = variables(2, {"a", "b,c"});
  const MemorySource right = variables(2);
  const Job job = job_of(left, right);
  const std::array<float, 4> r{1, -0.1F, NAN, 0};
  const std::array<std::int32_t, 4> n{5, 4, 0, 3};
  const std::array<double, 4> p{0, 1e-300, NAN, 1};
  const Block band{{0, 2}, {0, 2}, false, MatrixView<const float>{r.data(), 2, 2}, {n.data(), 2, 2}, {p.data(), 2, 2}};
  EXPECT_EQ(matrix_text(job, Quantity::r, {','}, {band}), ",0,1\na,1,-0.1\n\"b,c\",NaN,0\n");
  EXPECT_EQ(matrix_text(job, Quantity::n, {'\t'}, {band}), "\t0\t1\na\t5\t4\n\"b,c\"\t0\t3\n");
  EXPECT_EQ(matrix_text(job, Quantity::p, {',', true}, {band}), ",0,1\na,0,1e-300\n\"b,c\",NaN,1\n");
}

TEST(TextEdges, HaveTheColumnsOfTheirJob) {
  const MemorySource genes = variables(2, {"a", "b"});
  Job job = job_of(genes, genes);
  const std::array<Edge, 1> edges{{{0, 1, 0.3F, 5, 0.01, 0.02}}};
  EXPECT_EQ(edge_text(job, {','}, edges), "row,col,r,n,p\na,b,0.3,5,0.01\n");
  EXPECT_EQ(edge_text(job, {'\t', true}, {}), "row\tcol\tr\tn\tp\n");
  job.method = Method::cosine;
  EXPECT_EQ(edge_text(job, {','}, edges), "row,col,r,n\na,b,0.3,5\n");
  job.method = Method::kendall;
  job.selection.fdr = 0.05;
  EXPECT_EQ(edge_text(job, {','}, edges), "row,col,r,n,p,q\na,b,0.3,5,0.01,0.02\n");
}

TEST(TextStream, PassesOnAFormattersErrorAndLeavesNoTaskRunning) {
  const ScratchFolder folder;
  OutputFile file(folder.path("out"));
  ThreadPool pool(3);
  TextStream stream(file, {}, gzip::Content::digits, pool);
  std::atomic<int> running = 0;
  const auto put = [&](Index item, char* out) {
    if (item == 2) throw Error("third");
    ++running;
    std::this_thread::sleep_for(std::chrono::milliseconds(5 * item));
    --running;
    return std::fill_n(out, 1, 'x');
  };
  const auto whole_chunk = [](Index) { return mib; };
  EXPECT_THROW(stream.write_each(50, whole_chunk, put), Error);
  EXPECT_EQ(running, 0);
  EXPECT_EQ(file.size(), 2);
}

class TextRoundTrip : public ::testing::TestWithParam<int> {
 protected:
  Index below(Index limit) { return static_cast<Index>(random_() % limit); }

  /// Awkward names, of which a few are longer than a small chunk.
  MemorySource some_variables() {
    static const std::vector<std::string> parts{",", "\t", "\"", "\n", "\r", "'", "#", " ", "é", "NA", "=", "\\", "7"};
    const Index count = 1 + below(Index{1} << below(8));
    std::vector<std::string> names(below(4) == 0 ? 0 : count, "x");
    for (std::string& name : names) {
      for (Index length = below(30) == 0 ? 2000 : below(5); length > 0; --length)
        name += parts[below(std::ssize(parts))];
    }
    return variables(count, names);
  }

  TextOptions some_options() {
    const bool gzip = below(2) == 0;
    const Index spare = Index{64} << below(14);
    return {below(2) == 0 ? ',' : '\t', gzip, false, gzip ? 2 * gzip::working_bytes + spare : spare};
  }

  /// Any bit pattern, or a value like a correlation.
  template <class T>
  T some_number() {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    return below(2) == 0 ? std::bit_cast<T>(static_cast<Bits>(random_())) : static_cast<T>(below(2001) - 1000) / 1000;
  }

  template <class T>
  static bool reads_as(const std::string& text, T want) {
    T got = 0;
    const char* end = text.data() + text.size();
    return std::isnan(want) ? text == "NaN" : std::from_chars(text.data(), end, got).ptr == end && got == want;
  }

  static std::string name(const Source& source, Index variable) {
    return source.info().variable_names.empty() ? std::to_string(variable) : source.info().variable_names[variable];
  }

  template <class T>
  void check_matrix() {
    const MemorySource left = some_variables();
    const MemorySource right = some_variables();
    const Job job = job_of(left, right);
    Matrix<T> r(job.rows(), job.partners() + 3);
    std::generate_n(r.data(), r.rows() * r.columns(), [&] { return some_number<T>(); });
    std::vector<Block> bands;
    for (Index row = 0; row < job.rows(); row = bands.back().rows.end) {
      const Range rows{row, row + 1 + below(job.rows() - row)};
      const MatrixView<const T> view{&r(row, 0), rows.size(), job.partners(), r.columns()};
      bands.push_back({rows, {0, job.partners()}, false, view});
    }
    const TextOptions options = some_options();
    const Records records = split_records(matrix_text(job, Quantity::r, options, bands, below(4)), options.separator);
    ASSERT_EQ(std::ssize(records), job.rows() + 1);
    for (const auto& record : records) ASSERT_EQ(std::ssize(record), job.partners() + 1);
    for (Index j = 0; j < job.partners(); ++j) ASSERT_EQ(records[0][j + 1], name(right, j));
    for (Index i = 0; i < job.rows(); ++i) {
      ASSERT_EQ(records[i + 1][0], name(left, i));
      for (Index j = 0; j < job.partners(); ++j) ASSERT_PRED2(reads_as<T>, records[i + 1][j + 1], r(i, j));
    }
  }

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
};

TEST_P(TextRoundTrip, Matrices) {
  for (int round = 0; round < 10; ++round) {
    check_matrix<float>();
    check_matrix<double>();
  }
}

TEST_P(TextRoundTrip, Edges) {
  const MemorySource left = some_variables();
  const MemorySource right = some_variables();
  Job job = job_of(left, right);
  job.precision = Precision::f64;
  job.selection.fdr = 0.1;
  std::vector<Edge> edges(below(3000));
  for (Edge& edge : edges) {
    edge = {below(job.rows()), below(job.partners()), some_number<double>(),
            below(1 << 30),    some_number<double>(), some_number<double>()};
  }
  const TextOptions options = some_options();
  const Records records = split_records(edge_text(job, options, edges, below(4)), options.separator);
  ASSERT_EQ(records.size(), edges.size() + 1);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const std::vector<std::string>& fields = records[i + 1];
    ASSERT_EQ(fields.size(), 6U);
    ASSERT_EQ(fields[0], name(left, edges[i].row));
    ASSERT_EQ(fields[1], name(right, edges[i].col));
    ASSERT_TRUE(reads_as(fields[2], edges[i].r) && reads_as(fields[3], edges[i].n));
    ASSERT_TRUE(reads_as(fields[4], edges[i].p) && reads_as(fields[5], edges[i].q));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, TextRoundTrip, ::testing::Range(0, 8));

}  // namespace
}  // namespace corr::testing

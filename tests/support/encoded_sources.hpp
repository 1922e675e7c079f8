#pragma once

#include <cstring>
#include <vector>

#include "run/memory_sink.hpp"
#include "runtime/runtime.hpp"
#include "source/memory_source.hpp"
#include "support/request.hpp"
#include "support/samples.hpp"

/// Sources as a user might write them, which encode a dense sample.
namespace corr::testing {

/// 0, 1 and 2, with the sample's gaps. Rows of one value stay so.
inline Sample<float> make_genotypes(Index rows, Index columns, Gaps gaps, std::uint64_t seed = 1) {
  Sample<float> sample = make_sample(Kind::mixed_moderate, rows, columns, gaps, seed);
  for (float& value : sample.values)
    value = !std::isfinite(value) ? float{gap} : value < -0.3 ? 0 : value < 0.9 ? 1 : 2;
  return sample;
}

inline std::vector<std::uint8_t> pack_genotypes(const float* values, Index count) {
  std::vector<std::uint8_t> bytes(ceil_div(count, 4));
  for (Index k = 0; k < count; ++k) {
    const int code = std::isnan(values[k]) ? 1 : values[k] == 2 ? 0 : values[k] == 1 ? 2 : 3;
    bytes[k / 4] |= code << (k % 4 * 2);
  }
  return bytes;
}

class GenotypeSource : public MemorySource {
 public:
  explicit GenotypeSource(const Sample<float>& sample) : MemorySource(sample, "genotypes"), values_(sample.view()) {}

  [[nodiscard]] Encoding encoding() const override { return GenotypeEncoding{}; }
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override {
    for (Index i = 0; i < rows.size(); ++i) {
      const auto bytes = pack_genotypes(&values_(rows.begin + i, columns.begin), columns.size());
      std::memcpy(static_cast<std::byte*>(out) + i * stride_bytes, bytes.data(), bytes.size());
    }
  }

 private:
  MatrixView<const float> values_;
};

/// Hands over the cells of `stored` that are not 0. `decoded` is what the encoding's steps make of them.
class EntrySource : public MemorySource {
 public:
  EntrySource(const Sample<double>& stored, const Input& decoded, const SparseEncoding& steps, bool by_observation)
      : MemorySource(decoded, "entries"), stored_(stored.view()), encoding_(steps) {
    edit_info().column_major = by_observation;
    for (Index i = 0; i < stored.rows; ++i) {
      const Index zeros = std::count(stored_.row(i), stored_.row(i + 1), 0.0);
      entries_before.push_back(entries_before.back() + stored.columns - zeros);
    }
    encoding_.entries_before = entries_before;
  }

  [[nodiscard]] Encoding encoding() const override { return encoding_; }
  void read_entries(Range rows, Range columns, const EntryConsumer& consume) const override {
    std::vector<SparseEntry> entries;
    for (auto j = static_cast<std::int32_t>(columns.begin); j < columns.end; ++j) {
      for (auto i = static_cast<std::int32_t>(rows.begin); i < rows.end; ++i) {
        if (stored_(i, j) != 0) entries.push_back({i, j + misplaced_by, stored_(i, j)});
      }
    }
    consume(std::span(entries).first(entries.size() / 3));
    consume(std::span(entries).subspan(entries.size() / 3));
  }

  /// For a test to spoil.
  std::vector<Index> entries_before{0};
  std::int32_t misplaced_by = 0;

 private:
  MatrixView<const double> stored_;
  SparseEncoding encoding_;
};

inline Job job_of_sources(Device device, const Request& request, const Source& x, const Source* y) {
  Job job = make_job(x, y, request.options);
  job.device = device;
  job.precision = request.precision();
  job.counts = request.tested;
  job.p_values = request.has_p();
  return job;
}

/// Answers a request for a matrix from these sources, which hold the values of its arrays.
inline Answer ask_sources(const Resources& resources, Device device, const Request& request, const Source& x,
                          const Source* y, Report& report) {
  Answer answer(request);
  const Job job = job_of_sources(device, request, x, y);
  MemorySink sink(answer.outputs(), job.rows());
  Timeline timeline;
  report = Runtime(resources).run(job, {.blocks = {&sink}}, {}, timeline);
  return answer;
}

}  // namespace corr::testing

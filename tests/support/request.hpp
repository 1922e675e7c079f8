#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <corr/corr.hpp>
#include <corr/names.hpp>
#include <cstring>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "reference/validate.hpp"
#include "source/memory_source.hpp"

/// A call of the engine as data, so that a test can make it, describe it and compare its answer with the reference.
namespace corr::testing {

struct Request {
  Input x{};
  std::optional<Input> y{};
  /// A matrix is of Options::precision, or else float.
  Options options{};
  std::optional<Selection> selection{};
  /// Whether a matrix comes with n and, if its method has them, p.
  bool tested = false;
  bool upper = false;
  /// What the data is, for messages.
  std::string note{};

  [[nodiscard]] Precision precision() const { return options.precision.value_or(Precision::f32); }
  [[nodiscard]] bool has_p() const {
    return tested && options.method != Method::cosine && options.method != Method::covariance;
  }
};

inline std::string describe(const Request& request) {
  const Options& options = request.options;
  const auto shape = [](const Input& input) {
    const char* type = input.type == ElementType::f32 ? "float" : input.type == ElementType::f64 ? "double" : "other";
    return fmt::format("{} x {} {}", input.rows, input.columns, type);
  };
  std::string text = shape(request.x) + (request.y ? " with " + shape(*request.y) : "");
  text += fmt::format(" ({}), {}, {}, at {}", request.note, name_of(options.method), name_of(options.missing),
                      options.precision ? name_of(*options.precision) : "default");
  if (options.min_overlap) text += fmt::format(", min_overlap {}", *options.min_overlap);
  if (options.fisher_z) text += ", fisher_z";
  if (request.tested) text += ", n and p";
  if (request.upper) text += ", upper";
  if (const auto& selection = request.selection) {
    if (selection->top_k) text += fmt::format(", top_k {}", *selection->top_k);
    if (selection->threshold) text += fmt::format(", threshold {}", *selection->threshold);
    if (selection->fdr) text += fmt::format(", fdr {}", *selection->fdr);
    text += fmt::format(", sign {}", name_of(selection->sign));
  }
  return text;
}

/// Room for what a request returns. The matrices start with a value that shows a cell which was never written.
struct Answer {
  Index rows = 0;
  Index columns = 0;
  bool upper = false;
  std::vector<float> r32;
  std::vector<double> r64;
  std::vector<std::int32_t> n;
  std::vector<double> p;
  std::vector<Edge> edges;

  explicit Answer(const Request& request) : upper(request.upper) {
    if (request.selection) return;
    constexpr int unwritten = -77;
    const Index variables = request.x.rows;
    rows = upper ? 1 : variables;
    columns = upper ? variables * (variables - 1) / 2 : request.y.value_or(request.x).rows;
    if (request.precision() == Precision::f32) r32.assign(rows * columns, unwritten);
    if (request.precision() == Precision::f64) r64.assign(rows * columns, unwritten);
    if (request.tested) n.assign(rows * columns, unwritten);
    if (request.has_p()) p.assign(rows * columns, unwritten);
  }

  template <class T>
  MatrixView<T> view(std::vector<T>& values) const {
    return values.empty() ? MatrixView<T>{} : MatrixView<T>{values.data(), rows, columns};
  }
  Outputs outputs() {
    Outputs out = r64.empty() ? Outputs(view(r32), view(n), view(p)) : Outputs(view(r64), view(n), view(p));
    out.upper = upper;
    return out;
  }
  [[nodiscard]] double r(Index row, Index column) const {
    return r64.empty() ? r32[row * columns + column] : r64[row * columns + column];
  }

  /// Byte for byte.
  bool operator==(const Answer& other) const {
    const auto same = [](const auto& a, const auto& b) {
      return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(a[0])) == 0);
    };
    return same(r32, other.r32) && same(r64, other.r64) && same(n, other.n) && same(p, other.p) &&
           same(edges, other.edges);
  }
};

inline Answer ask(Engine& engine, const Request& request) {
  Answer answer(request);
  if (request.selection) {
    const EdgeList edges = request.y ? engine.select(request.x, *request.y, *request.selection, request.options)
                                     : engine.select(request.x, *request.selection, request.options);
    answer.edges.assign(edges.begin(), edges.end());
  } else if (request.y) {
    engine.correlate_into(answer.outputs(), request.x, *request.y, request.options);
  } else {
    engine.correlate_into(answer.outputs(), request.x, request.options);
  }
  return answer;
}

/// A request whose inputs are in host memory, as the reference takes it.
class ReferenceJob {
 public:
  explicit ReferenceJob(const Request& request) : x_(request.x, "x"), y_(request.y.value_or(request.x), "y") {
    job_ = make_job(x_, request.y ? &y_ : nullptr, request.options, request.selection ? &*request.selection : nullptr);
    if (request.selection) return;
    job_.precision = request.precision();
    job_.delivery = request.upper ? Delivery::upper_bands : Delivery::bands;
    job_.counts = request.tested;
    job_.p_values = request.has_p();
  }
  ReferenceJob(const ReferenceJob&) = delete;

  operator const Job&() const { return job_; }

 private:
  MemorySource x_;
  MemorySource y_;
  Job job_;
};

/// Of every pair, with no more threads than the request repays.
inline reference::Effort full_validation(const Request& request) {
  const Index work = request.x.rows * request.y.value_or(request.x).rows * (request.x.columns + 50);
  const Index cores = std::max(1U, std::thread::hardware_concurrency());
  return {Coverage::full, static_cast<int>(std::clamp<Index>(work / 50'000, 1, cores))};
}

inline Validation validate(const Request& request, Answer& answer, const reference::Effort& validation) {
  const ReferenceJob job(request);
  if (request.selection) {
    reference::EdgeValidator validator(job, validation);
    validator.write(answer.edges);
    return validator.finish();
  }
  const MemorySource r(answer.r64.empty() ? Input(answer.view(answer.r32)) : Input(answer.view(answer.r64)), "r");
  const MemorySource n(answer.view(answer.n), "n");
  const MemorySource p(answer.view(answer.p), "p");
  return reference::validate_written(job, validation,
                                     {&r, request.tested ? &n : nullptr, request.has_p() ? &p : nullptr});
}

/// Whether the answer keeps every promise. `most_error` may ask for more accuracy than that.
inline ::testing::AssertionResult is_right(const Request& request, Answer answer, double most_error = 1) {
  const Validation outcome = validate(request, answer, full_validation(request));
  if (outcome.passed && outcome.max_error <= most_error) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << describe(request) << ": " << outcome.summary
                                       << (outcome.passed ? fmt::format(", but this data allows {}", most_error) : "");
}

}  // namespace corr::testing

#pragma once

#include <corr/report.hpp>
#include <corr/request.hpp>
#include <memory>
#include <string>

#include "core/bytes.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

/// Compares results with the reference. The Job is the one given to Runtime::run, and its sources must outlive the
/// validator. A wrong result throws nothing: it shows in the Validation.
namespace corr::reference {

/// How much a validator checks, and with what.
struct Effort {
  Coverage coverage = Coverage::sample;
  int threads = 1;
  /// About what a validator allocates at most, though it always holds a few rows of the inputs and of the result.
  Index memory_bytes = 256 * mib;
};

/// Checks r, and n and p where the bands have them. With Delivery::upper_bands it looks only right of the diagonal.
class MatrixValidator : public BandSink {
 public:
  MatrixValidator(const Job& job, const Effort& effort);
  ~MatrixValidator() override;

  void write(const Block& band) override;
  /// After the last band.
  Validation finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Written matrices, read back: M x K, or with Delivery::upper_bands one row of all pairs. `n` and `p` may be null.
struct Written {
  const Source* r = nullptr;
  const Source* n = nullptr;
  const Source* p = nullptr;
};

/// Reads only the rows that it checks.
Validation validate_written(const Job& job, const Effort& effort, const Written& written);

/// Checks the form and order of all edges. It recomputes whole rows to see that theirs are right and none is missing.
class EdgeValidator : public EdgeSink {
 public:
  EdgeValidator(const Job& job, const Effort& effort);
  ~EdgeValidator() override;

  void write(std::span<const Edge> edges) override;
  /// After the last edge.
  Validation finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Recomputes the partners of some variables, or of all. Validation::max_error is that of the means, if there are any.
Validation validate_summary(const Job& job, const Effort& effort, MatrixView<const double> summaries);

/// The same for the search of a soft threshold, whose columns are the connectivities at each power.
Validation validate_connectivities(const Job& job, const Effort& effort, MatrixView<const double> connectivities);

}  // namespace corr::reference

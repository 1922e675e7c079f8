#pragma once

#include <deque>
#include <memory>

#include "reference/validate.hpp"
#include "reference/validate_stack.hpp"
#include "request/file_set.hpp"
#include "request/inputs.hpp"
#include "request/reference_inputs.hpp"
#include "run/memory_sink.hpp"

namespace corr {

/// Checks binary files from their own bytes, matrices in memory where they lie, and all other results on their way.
class Validator {
 public:
  /// The request, the inputs and the files must outlive it. The job is as it will run, and has one preparation, or
  /// BatchInputs::preparations.
  Validator(const Request& request, const Job& job, const std::vector<const PreparedInputs*>& preparations,
            const FileSet& files, const std::optional<Outputs>& matrices);

  /// What it holds during the run.
  [[nodiscard]] Index buffer_bytes(const WriterResources& resources) const;
  void connect(const WriterResources& resources, Sinks& sinks);
  /// After the files are finished.
  Validation finish();

 private:
  [[nodiscard]] Validation check_files() const;
  [[nodiscard]] Validation check_memory() const;

  std::deque<ReferenceInputs> reference_inputs_;
  SourcePair host_inputs_;
  std::optional<Members> host_members_;
  Job job_;
  const FileSet& files_;
  std::optional<Outputs> matrices_;
  reference::Effort effort_;
  bool watches_;
  std::unique_ptr<reference::MatrixValidator> bands_;
  std::optional<reference::StackValidator> stack_;
  std::unique_ptr<reference::EdgeValidator> edges_;
  Matrix<double> summary_;
  SummarySink summary_sink_{&summary_};
};

}  // namespace corr

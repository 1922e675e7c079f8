#include "request/validator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/selection.hpp"
#include "reference/functions.hpp"
#include "reference/recomputer.hpp"
#include "request/arrays.hpp"
#include "source/slice.hpp"

namespace corr {
namespace {

bool can_read_back(const Output* output) { return output != nullptr && output->can_read_back(); }

bool all_can_be_read_back(const FileSet& files) {
  const auto absent_or_readable = [](const Output* output) { return output == nullptr || output->can_read_back(); };
  return can_read_back(files.main()) && absent_or_readable(files.counts()) && absent_or_readable(files.p_values());
}

/// A file with fewer cannot be validated by itself.
bool has_usual_fields(Job job) {
  // A stored distance has lost the digits that ranked its pair.
  if (job.function.distance && job.reduces()) return false;
  const std::vector<EdgeField> asked = std::exchange(job.selection.fields, {});
  return asked.empty() || std::ranges::is_permutation(asked, edge_fields(job));
}

std::unique_ptr<Source> read_back(const Output* output) {
  return can_read_back(output) ? output->read_back_matrix() : nullptr;
}

std::shared_ptr<const Source> read_back(const Input& matrix) {
  return matrix.data != nullptr ? host_array(matrix, "the result") : nullptr;
}

Validation validate_matrices(const Job& job, const reference::Effort& effort, const reference::Written& written) {
  if (job.stacked == 0) return reference::validate_written(job, effort, written);
  reference::StackValidator validator(job, effort);
  validator.check(written);
  return validator.finish();
}

Index share_of(Index host_budget) { return std::min(reference::Effort{}.memory_bytes, host_budget / 4); }

}  // namespace

Validator::Validator(const Request& request, const Job& job, const std::vector<const PreparedInputs*>& preparations,
                     const FileSet& files, const std::optional<Outputs>& matrices)
    : job_(job),
      files_(files),
      matrices_(matrices),
      effort_{.coverage = request.validate.value_or(Coverage::sample)},
      watches_((job.in_bands() || job.reduces()) && !(all_can_be_read_back(files) && has_usual_fields(job))) {
  if (job.members == nullptr) {
    host_inputs_ = reference_inputs_.emplace_back(request.preparation, *preparations.front()).sides();
  } else {
    host_inputs_[0] = readable_on_host(borrowed(*job.left));
    host_inputs_[1] = job.symmetric ? host_inputs_[0] : readable_on_host(borrowed(*job.right));
    std::vector<Series> all = job.members->series();
    // A regression in long double takes a while to set up, so a sample has the reference prepare only some members.
    constexpr Index most_sampled = 16;
    const Index count = std::ssize(all);
    const std::vector<Index> sample =
        reference::spread_sample(count, effort_.coverage == Coverage::full ? count : most_sampled);
    for (Index index = 0; index < count; ++index) {
      SourcePair& sides = all[index].sides;
      if (preparations[index] != nullptr && std::ranges::binary_search(sample, index))
        sides = reference_inputs_.emplace_back(request.preparation, *preparations[index]).sides();
      sides[0] = readable_on_host(sides[0]);
      sides[1] = job.symmetric ? sides[0] : readable_on_host(sides[1]);
    }
    job_.members = &host_members_.emplace(std::move(all), job.members->windows(), job.members->mean());
  }
  job_.left = host_inputs_[0].get();
  job_.right = host_inputs_[1].get();
}

Index Validator::buffer_bytes(const WriterResources& resources) const {
  return (watches_ ? share_of(resources.host_budget) : 0) + reference::FunctionRecomputer::whole_matrix_bytes(job_);
}

void Validator::connect(const WriterResources& resources, Sinks& sinks) {
  effort_.threads = resources.pool.workers();
  effort_.memory_bytes = share_of(resources.host_budget);
  if (!watches_) return;
  if (job_.stacked > 0) return sinks.bands.push_back(&stack_.emplace(job_, effort_));
  if (job_.delivery == Delivery::edges) {
    edges_ = std::make_unique<reference::EdgeValidator>(job_, effort_);
    sinks.edges.push_back(edges_.get());
  } else if (job_.delivery == Delivery::summary) {
    sinks.bands.push_back(&summary_sink_);
  } else {
    bands_ = std::make_unique<reference::MatrixValidator>(job_, effort_);
    sinks.bands.push_back(bands_.get());
  }
}

Validation Validator::finish() {
  for (const ReferenceInputs& inputs : reference_inputs_) {
    const std::string fault = inputs.audit();
    if (!fault.empty()) return {.passed = false, .summary = "validation failed: " + fault};
  }
  Validation found;
  if (stack_) found = stack_->finish();
  if (edges_) found = edges_->finish();
  if (bands_) found = bands_->finish();
  if (summary_.rows() > 0) {
    const auto validate =
        job_.function.soft_threshold ? reference::validate_connectivities : reference::validate_summary;
    found = validate(job_, effort_, summary_.view());
  }
  bands_.reset();
  if (found.passed && matrices_) found = check_memory();
  if (!found.passed || !can_read_back(files_.main()) || !has_usual_fields(job_)) return found;
  try {
    return check_files();
  } catch (const InputError& error) {
    return {.passed = false, .summary = fmt::format("validation failed: {}", error.what())};
  }
}

Validation Validator::check_files() const {
  if (job_.delivery == Delivery::edges) {
    reference::EdgeValidator validator(job_, effort_);
    files_.main()->read_back_edges(validator);
    return validator.finish();
  }
  const auto r = read_back(files_.main());
  if (job_.delivery == Delivery::summary) {
    Matrix<double> summary(r->info().rows, r->info().columns);
    read_doubles(*r, {0, summary.rows()}, {0, summary.columns()}, summary.data());
    return reference::validate_summary(job_, effort_, summary.view());
  }
  const auto n = read_back(files_.counts());
  const auto p = read_back(files_.p_values());
  return validate_matrices(job_, effort_, {r.get(), n.get(), p.get()});
}

Validation Validator::check_memory() const {
  const auto r = read_back(std::visit([](auto view) { return Input(view); }, matrices_->r));
  // The triangle of one variable is empty.
  if (r == nullptr) return {.summary = "validation passed: the result has no pairs"};
  const auto n = read_back(matrices_->n);
  const auto p = read_back(matrices_->p);
  Job job = job_;
  job.delivery = matrices_->upper ? Delivery::upper_bands : Delivery::bands;
  return validate_matrices(job, effort_, {r.get(), n.get(), p.get()});
}

}  // namespace corr

#pragma once

#include <corr/plan.hpp>
#include <memory>
#include <string>
#include <utility>

#include "core/thread_pool.hpp"
#include "files/output_file.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

/// What writers may use. Each takes a small share of the budget.
struct WriterResources {
  ThreadPool& pool;
  Index host_budget;
};

/// One file of a run, with the writer that fills it. The steps come in the order of their declarations.
class Output {
 public:
  struct Needs {
    Index buffer_bytes = 0;
    FileSize size{};
  };

  explicit Output(std::string path) : path_(std::move(path)) {}
  virtual ~Output() = default;

  [[nodiscard]] const std::string& path() const { return path_; }
  void open() { file_ = std::make_unique<OutputFile>(path_); }
  [[nodiscard]] OutputFile& file() const { return *file_; }

  /// Throws if the format cannot hold this job's result.
  [[nodiscard]] virtual Needs needs(const Job& /*job*/, const WriterResources& /*resources*/) const { return {}; }
  virtual void connect(const Job& /*job*/, const WriterResources& /*resources*/, Sinks& /*sinks*/) {}
  virtual void finish(const Job& /*job*/) {}

  /// Binary files can be validated from their own bytes.
  [[nodiscard]] virtual bool can_read_back() const { return false; }
  /// Each throws InputError if the file's size or header is wrong.
  [[nodiscard]] virtual std::unique_ptr<Source> read_back_matrix() const { return nullptr; }
  virtual void read_back_edges(EdgeSink& /*sink*/) const {}

 private:
  std::string path_;
  std::unique_ptr<OutputFile> file_;
};

/// Any of a top-k list's pairs may be NaN or fail another criterion, so no size is certain.
inline FileSize size_of_edges(const Job& job, double edge_bytes) {
  const Selection& by = job.selection;
  const bool only_top_k = !by.threshold && !by.fdr && !by.density && !by.max_p && !by.within;
  return {0, only_top_k ? static_cast<double>(job.rows()) * static_cast<double>(job.list_size()) * edge_bytes : 0};
}

}  // namespace corr

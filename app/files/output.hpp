#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "arguments/request.hpp"
#include "core/thread_pool.hpp"
#include "files/output_file.hpp"
#include "files/room.hpp"
#include "formats/array/array_writer.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr::app {

/// What writers may use.
struct Workshop {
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

  [[nodiscard]] virtual Needs needs(const Job& /*job*/, const Workshop& /*workshop*/) const { return {}; }
  virtual void connect(const Job& /*job*/, const Workshop& /*workshop*/, Sinks& /*sinks*/) {}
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

std::unique_ptr<Output> matrix_output(const std::string& path, Quantity quantity, bool bin_header);
std::unique_ptr<Output> edges_output(const std::string& path);
std::unique_ptr<Output> heatmap_output(const std::string& path, HeatmapOrder order);
std::unique_ptr<Output> labels_output(const std::string& path);

}  // namespace corr::app

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "arguments/request.hpp"
#include "core/timeline.hpp"
#include "formats/table/read_table.hpp"
#include "source/source.hpp"

namespace corr::app {

/// The one or two inputs of a run: opened, transformed and matched with each other.
class Inputs {
 public:
  Inputs(const InputFlags& flags, int threads, Index host_budget, Timeline& timeline);

  [[nodiscard]] const Source& left() const { return *left_; }
  /// Null without --with.
  [[nodiscard]] const Source* right() const { return right_; }
  /// What parsed tables hold.
  [[nodiscard]] Index bytes() const;
  /// One line: shapes, types, what was skipped and how many observations matched.
  [[nodiscard]] const std::string& description() const { return description_; }
  /// A warning for each input whose variables' names do not tell them apart.
  [[nodiscard]] std::vector<std::string> duplicate_names() const;

 private:
  const Source* open_array(const std::string& path, Format format, const BinOptions& options, bool by_columns);
  const Source* open_table(const std::string& path, const TableOptions& options, Timeline& timeline);
  void describe(const Source& source, const std::string& type, const std::vector<std::string>& skipped);
  void refuse_unmatched_columns() const;
  void match_observations(bool order_matters);
  const Source* keep(std::unique_ptr<Source> source);

  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<const Table*> tables_;
  const Source* left_ = nullptr;
  const Source* right_ = nullptr;
  std::string description_;
};

/// Whether reading takes so long that the GPU should start meanwhile, in case the job wants it.
bool reads_slowly(const InputFlags& flags);

}  // namespace corr::app

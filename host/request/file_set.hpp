#pragma once

#include <corr/request.hpp>
#include <memory>
#include <vector>

#include "formats/output.hpp"

namespace corr {

/// All the files of a run. They get their names together, or not at all.
class FileSet {
 public:
  /// Throws UsageError if one is an input or another output, and Error if one cannot be written.
  /// Pipes are opened only for a run that will write to them.
  FileSet(const Request& request, bool will_write);

  [[nodiscard]] bool empty() const { return outputs_.empty(); }

  /// Each is null if not asked for. `main` holds r or the edges.
  [[nodiscard]] const Output* main() const { return main_; }
  [[nodiscard]] const Output* counts() const { return counts_; }
  [[nodiscard]] const Output* p_values() const { return p_values_; }
  [[nodiscard]] const Output* report() const { return report_; }

  [[nodiscard]] Index buffer_bytes(const Job& job, const WriterResources& resources) const;
  [[nodiscard]] std::vector<PlannedFile> planned(const Job& job, const WriterResources& resources) const;
  /// For the files whose size is known.
  void claim_disk_space(const Job& job, const WriterResources& resources);
  void connect(const Job& job, const WriterResources& resources, Sinks& sinks);
  void finish(const Job& job);
  /// Whether any is a file and not a stream.
  [[nodiscard]] bool has_files() const;
  /// Names the files, and notes them in the report.
  void commit(Report& report);

 private:
  template <class Kind>
  Kind* add(std::unique_ptr<Kind> output);
  void refuse_overlaps(const Request& request) const;

  std::vector<std::unique_ptr<Output>> outputs_;
  Output* main_ = nullptr;
  Output* counts_ = nullptr;
  Output* p_values_ = nullptr;
  Output* report_ = nullptr;
};

}  // namespace corr

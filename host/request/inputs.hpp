#pragma once

#include <corr/request.hpp>
#include <memory>
#include <string>
#include <vector>

#include "request/input_opener.hpp"
#include "request/prepared_inputs.hpp"

namespace corr {

/// The one or two inputs of a run: opened, matched with each other, and prepared.
class Inputs {
 public:
  Inputs(const Request& request, int threads, Index host_budget, Timeline& timeline, const GpuRoom& gpu_room = {});

  [[nodiscard]] const std::shared_ptr<const Source>& left() const { return prepared_.sides().front().source; }
  /// The same as left() if the result is symmetric, as it is for one input without a query.
  [[nodiscard]] const std::shared_ptr<const Source>& right() const { return prepared_.sides().back().source; }
  [[nodiscard]] bool are_symmetric() const { return prepared_.sides().size() == 1; }
  [[nodiscard]] bool has_second() const { return opened_.size() == 2; }
  [[nodiscard]] const PreparedInputs& prepared() const { return prepared_; }
  /// The left side, 0, or the right one as it was opened. If that is 3-D, all else here is of its first matrix.
  [[nodiscard]] const std::shared_ptr<const Source>& opened(int side) const {
    return side == 0 ? opened_.front() : opened_.back();
  }

  [[nodiscard]] Index held_bytes() const { return opener_.held_bytes() + prepared_.host_bytes(); }
  /// One line: shapes, types, what was skipped, and what each step did.
  [[nodiscard]] const std::string& description() const { return log_.description; }
  [[nodiscard]] const std::vector<Dropped>& dropped() const { return log_.dropped; }
  /// With their mention()s.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return log_.warnings; }
  void check_unchanged() const { opener_.check_unchanged(); }

 private:
  using Side = std::shared_ptr<const Source>;

  /// Returns each input, or its first matrix.
  std::vector<Side> open(const Request& request);
  void describe(const SourceInfo& info);

  InputOpener opener_;
  std::vector<Side> opened_;
  PreparationLog log_;
  PreparedInputs prepared_;
};

}  // namespace corr

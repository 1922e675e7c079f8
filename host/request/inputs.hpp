#pragma once

#include <corr/request.hpp>
#include <memory>
#include <string>
#include <vector>

#include "request/input_opener.hpp"

namespace corr {

/// The one or two inputs of a run: opened, matched with each other, and prepared.
class Inputs {
 public:
  Inputs(const Request& request, int threads, Index host_budget, Timeline& timeline);

  [[nodiscard]] const std::shared_ptr<const Source>& left() const { return sides_.front(); }
  /// The same as left() for one input.
  [[nodiscard]] const std::shared_ptr<const Source>& right() const { return sides_.back(); }
  [[nodiscard]] bool has_second() const { return sides_.size() == 2; }
  /// The left side, 0, or the right one as it was opened. If that is 3-D, all else here is of its first matrix.
  [[nodiscard]] const std::shared_ptr<const Source>& opened(int side) const {
    return side == 0 ? opened_.front() : opened_.back();
  }

  [[nodiscard]] Index held_bytes() const { return opener_.held_bytes(); }
  /// One line: shapes, types, what was skipped, and what each step did.
  [[nodiscard]] const std::string& description() const { return description_; }
  /// With their mention()s.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  void check_unchanged() const { opener_.check_unchanged(); }

 private:
  using Side = std::shared_ptr<const Source>;

  void open(const Request& request);
  void describe(const SourceInfo& info);
  void match_observations(bool order_matters);
  void put_oldest_first();
  void transform(const Preparation& preparation);
  void keep_observations(Side& side, std::vector<Index> kept);
  /// Puts a `Step` over the side, which reads the side's source on the host.
  template <class Step, class... Arguments>
  void wrap(Side& side, Arguments&&... arguments);

  InputOpener opener_;
  std::vector<Side> opened_;
  std::vector<Side> sides_;
  /// The sources that those in `sides_` read from.
  std::vector<Side> underlying_;
  std::string description_;
  std::vector<std::string> warnings_;
};

}  // namespace corr

#pragma once

#include <functional>
#include <string>

#include "model/batch_backend.hpp"

namespace corr {

/// Reads single members on this thread. The backends of a batch only count gaps and constant variables, and messages
/// find their places here.
class MemberSurvey {
 public:
  /// Gives a source that can be read(), also for one in GPU memory.
  using OnHost = std::function<std::shared_ptr<const Source>(std::shared_ptr<const Source>)>;

  MemberSurvey(const Job& batch, OnHost on_host) : batch_(batch), on_host_(std::move(on_host)) {}

  [[nodiscard]] BatchNotes notes_of(Index member) const;
  /// One line on the batch's missing cells and constant variables, or nothing if it has neither.
  [[nodiscard]] std::string describe(const BatchNotes& notes) const;
  /// Throws InputError if a member has a gap, and gaps are an error.
  void refuse_gaps(const BatchNotes& notes) const;

 private:
  enum class Wanted { everything, first_gap, first_constant };

  static bool has_found(const PanelNotes& notes, Wanted wanted);
  [[nodiscard]] PanelNotes read_side(Index member, int side, Wanted wanted) const;
  [[nodiscard]] std::string first_place(Index member, Wanted wanted) const;

  const Job& batch_;
  OnHost on_host_;
};

}  // namespace corr

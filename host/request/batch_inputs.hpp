#pragma once

#include <deque>
#include <optional>

#include "core/thread_pool.hpp"
#include "model/members.hpp"
#include "request/inputs.hpp"
#include "runtime/complete_cases.hpp"

namespace corr {

/// All the members of a request that has many: opened, each prepared as the first is, and checked to have its
/// variables.
class BatchInputs {
 public:
  static bool are_needed(const Request& request, const Inputs& first);

  /// The arguments outlive it.
  BatchInputs(const Request& request, const Inputs& first, ThreadPool& pool, Index host_budget, Timeline& timeline);

  /// Turns the first input's job into that of the batch.
  void extend(Job& job) const;

  /// All three leave out what Inputs has of the first.
  [[nodiscard]] Index held_bytes() const { return held_bytes_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  void check_unchanged() const;

  /// For each series, the steps whose result it is. Null if it took none, or if the batch itself dropped observations.
  [[nodiscard]] const std::vector<const PreparedInputs*>& preparations() const { return preparations_; }
  /// As PreparedInputs::count_gaps, for all members. It returns warnings, of which the first is for the largest share
  /// filled.
  std::vector<std::string> count_gaps(Report& report) const;

  /// Inputs::description, and what the members are.
  [[nodiscard]] const std::string& description() const { return description_; }

 private:
  const Inputs& open(Data input, Data with);
  [[noreturn]] void refuse_budget(const OutOfMemory& of_one) const;
  void add_input(const Inputs& inputs, const std::string& name);
  void add_prepared(const Inputs& inputs, std::string name);
  void keep_complete_cases(Series& series);
  void check_variables(const Series& series) const;
  void hold_in_memory(std::shared_ptr<const Source>& side);
  void choose_representative();
  void describe();

  const Inputs& first_;
  ThreadPool& pool_;
  Index host_budget_;
  Timeline& timeline_;
  /// The request, with the input that is being opened in place of its own.
  Request request_;
  std::optional<Windows> windows_;
  std::deque<Inputs> others_;
  std::deque<CompleteCases> complete_cases_;
  /// What the series read from.
  std::vector<std::shared_ptr<const void>> kept_;
  std::vector<Series> series_;
  std::vector<const PreparedInputs*> preparations_;
  /// The gaps in the observations that keep_complete_cases dropped.
  Index dropped_gaps_ = 0;
  Index inputs_to_open_ = 0;
  std::optional<Members> members_;
  SourcePair representative_;
  Index held_bytes_ = 0;
  bool told_of_gaps_ = false;
  std::vector<std::string> warnings_;
  std::string description_;
};

}  // namespace corr

#pragma once

#include <corr/request.hpp>
#include <optional>

#include "model/job.hpp"
#include "model/sinks.hpp"
#include "run/memory_sink.hpp"
#include "runtime/runtime.hpp"

namespace corr {

/// What Request::memory asks for, as the job's sinks.
class MemoryResults {
 public:
  explicit MemoryResults(const Request& request)
      : request_(request),
        list_(request.memory.edges),
        for_arrays_sink_(&for_arrays_),
        summary_(request.memory.summary) {}

  /// Asks the caller for the matrices' memory, if there are to be any, and fits the job to it.
  void claim(const ResultInfo& info, Job& job);
  void connect(Sinks& sinks);
  /// After the run.
  void finish(Runtime& runtime);
  [[nodiscard]] const std::optional<Outputs>& matrices() const { return matrices_; }

 private:
  class ListSink : public EdgeSink {
   public:
    explicit ListSink(EdgeList* list) : list_(list) {}
    std::span<Edge> lend(Index count) override;
    void write(std::span<const Edge> edges) override;

   private:
    EdgeList* list_;
    /// Whether the next edges will be in the list already.
    bool lent_ = false;
  };

  const Request& request_;
  std::optional<Outputs> matrices_;
  std::optional<MemorySink> sink_;
  ListSink list_;
  /// Edges that could not go straight to the caller's arrays.
  EdgeList for_arrays_;
  ListSink for_arrays_sink_;
  SummarySink summary_;
};

/// `type`, which is that of the result's memory. Throws UsageError if the options ask for another.
Precision precision_of_result(Precision type, const Options& options);

}  // namespace corr

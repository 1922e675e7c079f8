#include "batch/host_members.hpp"

#include <optional>

#include "batch/host_mean.hpp"
#include "core/host_memory.hpp"
#include "cpu/blas.hpp"
#include "cpu/cpu_backend.hpp"

namespace corr {
namespace {

/// The plan by which one thread computes a whole member.
Plan plan_of_thread(const Job& job, const BatchPlan& batch) {
  Plan plan;
  plan.product = batch.plan.product;
  plan.panel_rows = std::max(job.rows(), job.partners());
  plan.panel_slots = job.symmetric ? 1 : 2;
  plan.tile_buffers = 1;
  return plan;
}

Index bytes_of_thread(const Job& job, const BatchPlan& batch) {
  Index most = 0;
  for (const Series& series : job.members->series()) {
    const MemberJob first = job.members->job(job, series.members.begin, whole_tile(job));
    most = std::max(most, cpu::backend_bytes(first.job, plan_of_thread(job, batch)));
  }
  return round_up(most, Carver::alignment);
}

struct BlocksOfMember : BlockSink {
  BlocksOfMember(MemberSink& all, Index index) : sink(all), member(index) {}
  void write(const Block& block) override { sink.write(member, block); }

  MemberSink& sink;
  Index member;
};

class HostMembers final : public BatchBackend {
 public:
  HostMembers(const BatchExecution& run, const BatchPlan& plan, BatchProgress& progress)
      : run_(run), job_(run.job), plan_(plan), progress_(progress), noted_(job_.members->count()) {
    if (job_.members->mean()) mean_.emplace(job_, plan, run.pool);
    if (plan.path != BatchPlan::Path::threads) return;
    if (traits_of(job_.method).moment) cpu::require_room_for_blas(plan.plan.threads);
    serial_blas_.emplace();
    workspaces_ = {plan.plan.threads, bytes_of_thread(job_, plan)};
  }

  void correlate(Index group, MemberSink& sink) override { compute(plan_.groups[group], whole_tile(job_), sink); }

  void add_to_mean(const Tile& tile, Index group) override {
    HostMean& mean = mean_.value();
    mean.begin(tile, plan_.groups[group]);
    compute(plan_.groups[group], tile, mean);
    mean.add();
  }

  void deliver_mean(const Tile& /*tile*/, BlockSink& sink) override { mean_.value().deliver(sink); }

  [[nodiscard]] BatchNotes notes() const override { return notes_; }

 private:
  void compute(Range members, const Tile& tile, MemberSink& sink) {
    if (plan_.path == BatchPlan::Path::threads) return share_out(members, sink);
    for (Index member = members.begin; member < members.end; ++member) run_as_job(member, tile, sink);
  }

  void run_as_job(Index member, const Tile& tile, MemberSink& sink) {
    MemberJob one = job_.members->job(job_, member, tile);
    BlocksOfMember blocks(sink, member);
    const Report report = run_member(run_, plan_, one.job, {.blocks = {&blocks}}, progress_);
    // A job's report does not tell its two sides apart, so a member that has anything to note is read once more.
    if (report.warnings.empty() || noted_[member]) return;
    notes_.add(run_.survey.notes_of(member));
    noted_[member] = true;
  }

  /// Each thread takes short runs of members until none is left.
  void share_out(Range members, MemberSink& sink) {
    constexpr Index runs_per_thread = 8;
    constexpr Index longest_run = 64;
    const Index threads = std::min<Index>(plan_.plan.threads, members.size());
    const Index run = std::clamp<Index>(members.size() / (runs_per_thread * threads), 1, longest_run);
    const Index pairs = job_.symmetric ? job_.rows() * (job_.rows() + 1) / 2 : job_.rows() * job_.partners();
    const auto timer = run_.timeline.measure(
        Phase::multiply, 2 * pairs * members.size() * job_.members->columns_of(members.begin).size());
    std::vector<BatchNotes> notes(threads);
    std::atomic<Index> next = 0;
    const Completion done;
    ThreadPool calling_thread(0);
    (threads > 1 ? run_.pool : calling_thread).spawn(done, threads, [&](Index thread, int) {
      for (Index index = next++; index < members.pieces(run) && !done.cancelled(); index = next++) {
        notes[thread].add(compute_alone(members.piece(index, run), workspaces_.view().row(thread), sink));
      }
    });
    done.get();
    if (noted_[members.begin]) return;
    noted_[members.begin] = true;
    for (const BatchNotes& of_thread : notes) notes_.add(of_thread);
  }

  BatchNotes compute_alone(Range members, void* workspace, MemberSink& sink) const {
    const Plan plan = plan_of_thread(job_, plan_);
    Tile tile = whole_tile(job_);
    tile.right.slot = plan.panel_slots - 1;
    ThreadPool this_thread(0);
    Timeline unreported;
    BatchNotes notes;
    MemberJob one;
    std::unique_ptr<Backend> backend;
    for (Index member = members.begin; member < members.end; ++member) {
      // Members of one series differ only in their values, so a backend serves them all unless it holds weights.
      if (one.job.weights != nullptr || member == job_.members->series_of(member).members.begin) backend.reset();
      one = job_.members->job(job_, member, tile);
      if (!backend) backend = cpu::make_backend(one.job, plan, workspace, this_thread, unreported);
      for (int side = 0; side < plan.panel_slots; ++side) {
        const Panel& panel = side == 0 ? tile.left : tile.right;
        backend->load(panel, *one.sources.at(side)).get();
        if (is_noted(job_, side)) notes.add(BatchNotes::of(backend->notes(panel), member));
      }
      BlocksOfMember blocks(sink, member);
      backend->correlate(tile, blocks).get();
    }
    return notes;
  }

  const BatchExecution& run_;
  const Job& job_;
  const BatchPlan& plan_;
  BatchProgress& progress_;
  std::optional<HostMean> mean_;
  std::optional<cpu::SerialBlas> serial_blas_;
  mutable Matrix<std::byte> workspaces_;
  BatchNotes notes_;
  /// The members that are in the notes. A mean may compute one many times.
  std::vector<bool> noted_;
};

}  // namespace

std::unique_ptr<BatchBackend> make_host_members(const BatchExecution& run, const BatchPlan& plan,
                                                BatchProgress& progress) {
  return std::make_unique<HostMembers>(run, plan, progress);
}

Index host_members_bytes(const Job& job, const BatchPlan& plan) {
  return (job.members->mean() ? HostMean::bytes(job, plan) : 0) +
         (plan.path == BatchPlan::Path::threads ? plan.plan.threads * bytes_of_thread(job, plan) : 0);
}

}  // namespace corr

#include "batch/stack_run.hpp"

#include <optional>

#include "core/host_memory.hpp"
#include "run/memory_sink.hpp"

namespace corr {
namespace {

/// The caller's matrices in host memory, made ready to be filled.
const Outputs* prepare_memory(const BatchExecution& run) {
  if (run.sinks.blocks.empty()) return nullptr;
  const auto timer = run.timeline.measure(Phase::write);
  BlockSink& sink = *run.sinks.blocks.front();
  sink.prepare([&](Index count, const auto& task) { run.pool.for_each(count, [&](Index i, int) { task(i); }); });
  return sink.destination();
}

Outputs carve_group(const Job& job, Index members, Carver& carver) {
  const Index rows = members * job.rows();
  const auto plane = [&]<class T>(T, bool wanted) {
    return MatrixView<T>{wanted ? carver.take<T>(rows * job.partners()) : nullptr, rows, job.partners()};
  };
  const auto n = plane(std::int32_t{}, job.counts);
  const auto p = plane(double{}, job.p_values);
  return with_type(job.precision, [&](auto type) { return Outputs(plane(type, true), n, p); });
}

struct GroupSink : MemberSink {
  void write(Index member, const Block& block) override {
    const auto place_in = [&](const Outputs& all, Index index) {
      MemorySink(outputs_of(all, {index, index + 1}, rows), rows).write(block);
    };
    if (memory != nullptr) place_in(*memory, member);
    if (band != nullptr) place_in(*band, member - first_member);
  }

  Index rows = 0;
  const Outputs* memory = nullptr;
  const Outputs* band = nullptr;
  Index first_member = 0;
};

void write_group(const BatchExecution& run, const Outputs& buffer, Range members) {
  const Job& job = run.job;
  const Outputs used = outputs_of(buffer, {0, members.size()}, job.rows());
  Block band{.rows = {members.begin * job.rows(), members.end * job.rows()},
             .columns = {0, job.partners()},
             .n = used.n,
             .p = used.p};
  std::visit([&]<class T>(MatrixView<T> r) { band.r = MatrixView<const T>(r); }, used.r);
  const Index cells = band.rows.size() * job.partners() / (job.delivery == Delivery::upper_bands ? 2 : 1);
  const auto timer = run.timeline.measure(Phase::write, cells * job.cell_bytes());
  for (BandSink* sink : run.sinks.bands) sink->write(band);
}

/// Waits for the writer, also while unwinding, since it reads the bands.
struct PendingWrite {
  PendingWrite() = default;
  PendingWrite(const PendingWrite&) = delete;
  PendingWrite& operator=(const PendingWrite&) = delete;
  ~PendingWrite() { done.abandon(); }

  Completion done;
};

struct BandsOfMember : BandSink {
  explicit BandsOfMember(const Sinks& all) : sinks(all) {}

  void write(const Block& band) override {
    for (BandSink* sink : sinks.bands) sink->write(rows_of(band, band.rows, -first_row));
  }

  const Sinks& sinks;
  Index first_row = 0;
};

}  // namespace

Index stack_bytes(const Job& job, const BatchPlan& plan) {
  Carver carver;
  for (Index buffer = 0; buffer < plan.plan.band_buffers; ++buffer) carve_group(job, plan.group_size, carver);
  return carver.used();
}

void run_stack(const BatchExecution& run, const BatchPlan& plan, BatchBackend& backend, BatchProgress& progress) {
  Matrix<std::byte> memory(1, plan.plan.executor_bytes);
  Carver carver(memory.data());
  std::vector<Outputs> bands;
  while (std::ssize(bands) < plan.plan.band_buffers) bands.push_back(carve_group(run.job, plan.group_size, carver));
  GroupSink sink;
  sink.rows = run.job.rows();
  sink.memory = prepare_memory(run);
  ThreadPool writer(1);
  PendingWrite write;
  for (Index group = 0; group < std::ssize(plan.groups); ++group) {
    const Range members = plan.groups[group];
    sink.first_member = members.begin;
    if (!bands.empty()) sink.band = &bands[group % bands.size()];
    backend.correlate(group, sink);
    run.survey.refuse_gaps(backend.notes());
    write.done.get();
    if (sink.band != nullptr) {
      write.done = {};
      writer.spawn(write.done, 1, [&run, band = sink.band, members](Index, int) { write_group(run, *band, members); });
    }
    progress.advance(members.size());
  }
  write.done.get();
}

BatchNotes run_one_by_one(const BatchExecution& run, const BatchPlan& plan, BatchProgress& progress) {
  const Job& job = run.job;
  const Outputs* memory = prepare_memory(run);
  BandsOfMember bands(run.sinks);
  BatchNotes notes;
  for (Index member = 0; member < job.members->count(); ++member) {
    const auto own = [&](const Outputs& all) { return outputs_of(all, {member, member + 1}, job.rows()); };
    MemberJob one = job.members->job(job, member, whole_tile(job));
    one.job.delivery = job.delivery;
    if (job.gpu_outputs) one.job.gpu_outputs = own(*job.gpu_outputs);
    Sinks sinks;
    std::optional<MemorySink> matrices;
    if (memory != nullptr) sinks.blocks.push_back(&matrices.emplace(own(*memory), job.rows()));
    if (job.in_bands()) sinks.bands.push_back(&bands);
    bands.first_row = member * job.rows();
    const Report report = run_member(run, plan, one.job, sinks, progress);
    notes.add(BatchNotes::of({.missing_cells = report.missing_cells, .constant_rows = report.constant_rows}, member));
    if (job.method == Method::bicor && !report.warnings.empty()) {
      notes.zero_mad_rows += run.survey.notes_of(member).zero_mad_rows;
    }
    run.survey.refuse_gaps(notes);
    progress.advance(1);
  }
  return notes;
}

}  // namespace corr

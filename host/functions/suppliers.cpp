#include "functions/suppliers.hpp"

#include <numeric>

#include "functions/gpu_rows.hpp"
#include "model/function.hpp"
#include "run/memory_sink.hpp"
#include "runtime/complete_cases.hpp"

namespace corr {
namespace {

constexpr Index rows_per_upload = 128;

}  // namespace

StatisticSupplier::StatisticSupplier(Runtime& runtime, const Job& job, Heartbeat::Progress waiting)
    : runtime_(runtime),
      statistic_(statistic_of(job)),
      waiting_(std::move(waiting)),
      variables_(job.rows()),
      all_rows_(rows_of_input({0, job.rows()})) {
  statistic_.reserved_host_bytes = statistic_.reserved_gpu_bytes = 0;
  statistic_.symmetric = false;
  std::iota(variables_.begin(), variables_.end(), 0);
  statistic_.own_columns = variables_;
}

/// Any gap shows among the first rows or their partners, so only those need names for the message.
Slice StatisticSupplier::rows_of_input(Range rows) const {
  const SourceInfo& whole = statistic_.right->info();
  Slice some(borrowed(*statistic_.right), rows, {0, whole.columns});
  if (rows.begin > 0) return some;
  some.edit_info().observation_names = whole.observation_names;
  if (!whole.variable_names.empty()) {
    some.edit_info().variable_names.assign(whole.variable_names.begin(), whole.variable_names.begin() + rows.end);
  }
  return some;
}

std::optional<Job> StatisticSupplier::job(Device device) const {
  Job largest = statistic_;
  largest.left = &all_rows_;
  if (largest.missing == Missing::complete) largest.reserved_host_bytes = CompleteCases::most_host_bytes(largest);
  if (device == Device::gpu) {
    largest.delivery = Delivery::gpu_memory;
    largest.gpu_outputs = MatrixView<float>{};
  }
  return largest;
}

void StatisticSupplier::fill(Range rows, const Outputs& out, const Plan& plan) {
  const Slice some = rows_of_input(rows);
  Job job = statistic_;
  job.left = &some;
  job.own_columns = job.own_columns.subspan(rows.begin, rows.size());
  job.device = plan.device;
  if (rows.size() == job.partners()) {
    job.right = &some;
    job.symmetric = true;
    job.own_columns = {};
  }
  MemorySink in_host_memory(out, rows.size());
  Sinks sinks;
  if (plan.device == Device::gpu) {
    job.delivery = Delivery::gpu_memory;
    job.gpu_outputs = out;
  } else {
    sinks.blocks.push_back(&in_host_memory);
  }
  Timeline unreported;
  Report report = runtime_.nested(plan).run(job, sinks, waiting_, unreported);
  if (!first_report_) first_report_ = std::move(report);
}

Index HeldSupplier::buffer_bytes(const Job& job) {
  return std::min(rows_per_upload, job.rows()) * job.rows() * bytes_of(job.precision);
}

/// A strip of rows at a time, since left of the diagonal a row is a column of the triangle.
template <class T>
void HeldSupplier::copy_out(Range rows, MatrixView<T> out) const {
  constexpr Index strip_rows = 8;
  pool_.for_each(rows.pieces(strip_rows), [&](Index index, int) {
    const Range strip = rows.piece(index, strip_rows);
    for (Index j = 0; j < out.columns; ++j) {
      for (Index i = strip.begin; i < strip.end; ++i) {
        out(i - rows.begin, j) = static_cast<T>(matrix_(std::min(i, j), std::max(i, j)));
      }
    }
  });
}

void HeldSupplier::fill(Range rows, const Outputs& out, const Plan& /*plan*/) {
  const auto fill_view = [&]<class T>(MatrixView<T> view) {
    if (view.memory == Memory::host) return copy_out(rows, view);
    Matrix<T> buffer(std::min(rows_per_upload, rows.size()), view.columns);
    for (Index index = 0; index < rows.pieces(rows_per_upload); ++index) {
      const Range some = rows.piece(index, rows_per_upload);
      copy_out(some, buffer.view());
      send_rows<T>({buffer.data(), some.size(), view.columns}, view, some.begin - rows.begin);
    }
  };
  std::visit(fill_view, out.r);
}

}  // namespace corr

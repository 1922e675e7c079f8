#include "request/batch_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/text.hpp>

#include <utility>

#include "core/heartbeat.hpp"
#include "request/arrays.hpp"
#include "source/slice.hpp"

namespace corr {
namespace {

/// Whether any step may change a member, if only because of its values.
bool prepares_members(const Request& request) {
  const Preparation& steps = request.preparation;
  const auto normalizes = [](const Normalization& how) { return how.kind != Normalization::Kind::none; };
  return request.options.missing == Missing::complete || request.options.missing == Missing::mean ||
         steps.transform != Transform::none || steps.with_transform || !steps.observations.empty() ||
         normalizes(steps.normalize) || normalizes(steps.with_normalize) || !steps.variables.empty() ||
         !steps.with_variables.empty() || steps.min_nonzero || steps.max_missing || steps.top_variance ||
         is_given(steps.weights) || steps.half_life || is_given(steps.regress) || steps.detrend || !steps.query.empty();
}

/// Whether two inputs' observations are paired as they stand.
bool pairs_by_position(const SourceInfo& left, const SourceInfo& right) {
  return left.observation_names.empty() || right.observation_names.empty() ||
         left.observation_names == right.observation_names;
}

Index count_matrices(const Inputs& inputs) {
  const SourceInfo& left = inputs.opened(0)->info();
  const SourceInfo& right = inputs.opened(1)->info();
  if (left.members > 0 && right.members > 0 && left.members != right.members) {
    throw InputError(fmt::format("{} holds {} matrices but {} holds {}; give as many, or one 2-D input for all",
                                 left.name, left.members, right.name, right.members));
  }
  return std::max(left.members, right.members);
}

std::string first_difference(const SourceInfo& info, const SourceInfo& first, std::string_view first_name) {
  if (info.rows != first.rows) {
    return fmt::format("has {} where {} has {}", counted(info.rows, "variable"), first_name, first.rows);
  }
  const bool named = !info.variable_names.empty() && !first.variable_names.empty();
  const auto index_of = [](const SourceInfo& of, Index row) {
    return of.variable_indices.empty() ? row : of.variable_indices[row];
  };
  const auto label = [&](const SourceInfo& of, Index row) {
    return named ? describe_variable(of, row) : std::to_string(index_of(of, row));
  };
  for (Index row = 0; row < info.rows; ++row) {
    if (named ? info.variable_names[row] == first.variable_names[row] : index_of(info, row) == index_of(first, row)) {
      continue;
    }
    return fmt::format("has the variable {} where {} has {}", label(info, row), first_name, label(first, row));
  }
  return {};
}

}  // namespace

bool BatchInputs::are_needed(const Request& request, const Inputs& first) {
  const Batch& batch = request.batch;
  return !batch.more_inputs.empty() || batch.window || batch.mean || count_matrices(first) > 0;
}

BatchInputs::BatchInputs(const Request& request, const Inputs& first, ThreadPool& pool, Index host_budget,
                         Timeline& timeline)
    : first_(first),
      pool_(pool),
      host_budget_(host_budget - first.held_bytes()),
      timeline_(timeline),
      request_(request) {
  const Batch& batch = request.batch;
  request_.batch.more_inputs.clear();
  if (batch.window) windows_ = {*batch.window, batch.step.value_or(1)};
  const auto name_of_input = [&](const Inputs& inputs, const Data& data, Index place) {
    const SourceInfo& left = inputs.opened(0)->info();
    const SourceInfo& right = inputs.opened(1)->info();
    if (!batch.more_inputs.empty() && !std::holds_alternative<std::string>(data)) return fmt::format("input {}", place);
    return left.members == 0 && right.members > 0 ? right.name : left.name;
  };
  add_input(first, name_of_input(first, request.input, 0));
  for (Index place = 1; const Data& data : batch.more_inputs) {
    inputs_to_open_ = std::ssize(batch.more_inputs) - place;
    const Inputs& inputs = open(data, first.has_second() ? Data{first.opened(1)} : Data{});
    add_input(inputs, name_of_input(inputs, data, place++));
  }
  if (windows_ && !batch.mean && series_.size() > 1) {
    throw UsageError(
        fmt::format("the windows of several matrices would need two first axes; average them with {}, or "
                    "give one at a time",
                    mention("mean")));
  }
  members_.emplace(std::move(series_), windows_, batch.mean);
  choose_representative();
  describe();
}

const Inputs& BatchInputs::open(Data input, Data with) {
  Heartbeat::beat();
  request_.input = std::move(input);
  request_.with = std::move(with);
  try {
    others_.emplace_back(request_, pool_.workers(), std::max<Index>(host_budget_ - held_bytes_, 1), timeline_);
  } catch (const OutOfMemory& error) {
    if (error.bytes_needed() == 0) throw;
    refuse_budget(error);
  }
  const Inputs& inputs = others_.back();
  held_bytes_ += inputs.held_bytes();
  // Members tend to share their faults, and a hundred lines would hide the first.
  constexpr std::size_t most_warnings = 10;
  const auto is_among = [](const auto& all, const std::string& text) { return std::ranges::count(all, text) > 0; };
  for (const std::string& text : inputs.warnings()) {
    if (warnings_.size() > most_warnings || is_among(first_.warnings(), text) || is_among(warnings_, text)) continue;
    warnings_.push_back(warnings_.size() < most_warnings ? text : "further members have warnings too");
  }
  return inputs;
}

/// A reader knows only the budget that the inputs before it have left. Those after it will be about as large.
void BatchInputs::refuse_budget(const OutOfMemory& of_one) const {
  const Index held = first_.held_bytes() + held_bytes_;
  const Index needed = held + of_one.bytes_needed() + inputs_to_open_ * first_.held_bytes();
  throw OutOfMemory(
      fmt::format("the members are held all at once, and {} of host memory ends after {} of them; they take about {}",
                  format_bytes(host_budget_ + first_.held_bytes()), series_.size(),
                  mention("host_memory", format_budget(needed))),
      needed);
}

void BatchInputs::add_input(const Inputs& inputs, const std::string& name) {
  const Index matrices = count_matrices(inputs);
  if (matrices == 0) return add_prepared(inputs, name);
  SourcePair opened{inputs.opened(0), inputs.opened(1)};
  if (!windows_ && !prepares_members(request_) && pairs_by_position(opened[0]->info(), opened[1]->info())) {
    for (auto& side : opened) {
      if (side->info().members == 0) hold_in_memory(side);
    }
    preparations_.push_back(nullptr);
    return check_variables(series_.emplace_back(Series{.sides = opened, .name = name}));
  }
  // Preparing reads on the host, and one copy of a whole array is quicker than one of each member.
  opened[0] = readable_on_host(opened[0]);
  opened[1] = inputs.has_second() ? readable_on_host(opened[1]) : opened[0];
  kept_.insert(kept_.end(), opened.begin(), opened.end());
  for (Index index = 0; index < matrices; ++index) {
    const auto member = [&](const auto& side) { return Data{side->info().members > 0 ? side->member(index) : side}; };
    const std::string place = fmt::format("member {} of {}", index, name);
    const Inputs* prepared = nullptr;
    try {
      prepared = &open(member(opened[0]), inputs.has_second() ? member(opened[1]) : Data{});
    } catch (InputError& error) {
      error.reword(fmt::format("{}: {}", place, error.text()));
      throw;
    }
    add_prepared(*prepared, place);
  }
}

void BatchInputs::add_prepared(const Inputs& inputs, std::string name) {
  Series series{.sides = {inputs.left(), inputs.right()},
                .name = std::move(name),
                .weights = inputs.prepared().stages().weights.get(),
                .regressors = inputs.prepared().regressors()};
  const bool drops_gaps = request_.options.missing == Missing::complete && !inputs.prepared().has_dropped_gaps();
  if (drops_gaps) keep_complete_cases(series);
  preparations_.push_back(drops_gaps ? nullptr : &inputs.prepared());
  const Index observations = series.sides[0]->info().columns;
  if (observations < (windows_ ? windows_->length : 1)) {
    throw InputError(fmt::format("{} has {}{}, too few for {}", series.name, counted(observations, "observation"),
                                 drops_gaps ? " under " + mention("missing", "complete") : "",
                                 windows_ ? mention("window", std::to_string(windows_->length)) : "a matrix"));
  }
  if (windows_ && windows_->step < windows_->length) {
    hold_in_memory(series.sides[0]);
    !inputs.are_symmetric() ? hold_in_memory(series.sides[1]) : void(series.sides[1] = series.sides[0]);
  }
  check_variables(series_.emplace_back(std::move(series)));
}

/// Before the series is cut into windows or tiles, which see only some of its gaps.
void BatchInputs::keep_complete_cases(Series& series) {
  const bool symmetric = series.sides[0] == series.sides[1];
  const auto left = readable_on_host(series.sides[0]);
  const auto right = symmetric ? left : readable_on_host(series.sides[1]);
  kept_.insert(kept_.end(), {left, right});
  const Job job = make_job(*left, symmetric ? nullptr : right.get(), request_.options);
  const CompleteCases& cases = complete_cases_.emplace_back(job, pool_, host_budget_ - held_bytes_, nullptr, timeline_);
  held_bytes_ += cases.job().reserved_host_bytes;
  series.sides = {borrowed(*cases.job().left), borrowed(*cases.job().right)};
  Report dropped;
  cases.summarize(dropped);
  dropped_gaps_ += dropped.missing_cells;
  if (dropped.warnings.empty() || std::exchange(told_of_gaps_, true)) return;
  const bool alone = series.name == left->info().name;
  warnings_.push_back(alone ? dropped.warnings.front() : fmt::format("{}: {}", series.name, dropped.warnings.front()));
}

void BatchInputs::check_variables(const Series& series) const {
  if (&series == &series_.front()) return;
  for (int side = 0; side < (first_.are_symmetric() ? 1 : 2); ++side) {
    const SourceInfo& info = series.sides.at(side)->info();
    // The first member may have no names to compare with.
    const auto is_named = [&](const Series& one) { return !one.sides.at(side)->info().variable_names.empty(); };
    const Series& named = is_named(series) ? *std::ranges::find_if(series_, is_named) : series;
    const Series& first = &named == &series ? series_.front() : named;
    const std::string difference = first_difference(info, first.sides.at(side)->info(), first.name);
    if (difference.empty()) continue;
    throw InputError(fmt::format("{} {}; all members need the same variables in the same order, so choose them with {}",
                                 series.name, difference, mention(info.geometry ? "mask" : "variables")));
  }
}

/// For a source that many members read: it is then converted, prepared or fetched from disk only once.
void BatchInputs::hold_in_memory(std::shared_ptr<const Source>& side) {
  const SourceInfo& info = side->info();
  const Index element = bytes_of(info.type);
  const Index bytes = info.rows * info.columns * element;
  const std::optional<Input> view = side->view();
  const bool at_hand = view && (view->memory == Memory::gpu || view->column_stride_bytes == element);
  // The job can do without the copy, which must not take what its least plan needs.
  constexpr Index left_to_the_job = 4 * mib;
  const Index room = (host_budget_ - held_bytes_ - left_to_the_job) / 4;
  if (at_hand || bytes + info.read_buffer_bytes > room) return;
  const auto timer = timeline_.measure(Phase::read, bytes);
  const auto values = std::make_shared<Matrix<std::byte>>(info.rows, info.columns * element);
  const Pieces pieces(info, {0, info.rows}, mib);
  pool_.for_each(pieces.count(), room / std::max<Index>(info.read_buffer_bytes, 1), [&](Index index, int) {
    const auto [rows, columns] = pieces[index];
    side->read(rows, columns, &(*values)(rows.begin, columns.begin * element), info.columns);
  });
  const Input array = with_type(info.type, [&]<class T>(T) -> Input {
    return MatrixView<const T>{reinterpret_cast<const T*>(values->data()), info.rows, info.columns};
  });
  const auto copy = std::make_shared<MemorySource>(array, info.name);
  SourceInfo& copied = copy->edit_info() = info;
  copied.column_major = copied.on_disk = false;
  copied.chunk_rows = copied.chunk_columns = 1;
  copied.read_buffer_bytes = 0;
  kept_.push_back(values);
  held_bytes_ += bytes;
  side = with_notes_of(side, copy);
}

/// The longest member, so that plans made for it hold for all, with the first one's names.
void BatchInputs::choose_representative() {
  const auto length = [&](const Series& series) { return members_->columns_of(series.members.begin).size(); };
  const std::vector<Series>& all = members_->series();
  const Index member = std::ranges::max_element(all, {}, length)->members.begin;
  for (int side = 0; side < (first_.are_symmetric() ? 1 : 2); ++side) {
    const SourceInfo& first = all.front().sides.at(side)->info();
    const Range rows{0, first.rows};
    const auto one = std::make_shared<Slice>(members_->source(member, side, rows), rows,
                                             Range{0, members_->columns_of(member).size()});
    SourceInfo& info = one->edit_info();
    info.variable_names = first.variable_names;
    info.variable_indices = first.variable_indices;
    info.loci = first.loci;
    info.geometry = first.geometry;
    for (const Series& series : all) {
      const SourceInfo& other = series.sides.at(side)->info();
      info.read_buffer_bytes = std::max(info.read_buffer_bytes, other.read_buffer_bytes);
      if (info.variable_names.empty()) info.variable_names = other.variable_names;
    }
    // A picture samples its values on the host.
    representative_[1] = representative_.at(side) = request_.files.heatmap.empty() ? one : readable_on_host(one);
  }
}

void BatchInputs::describe() {
  description_ = first_.description();
  const Index count = members_->count();
  const Index others = std::ssize(members_->series()) - 1;
  if (others > 0) description_ += fmt::format("; and so for {}", counted(others, "more input"));
  if (windows_) {
    description_ += fmt::format("; {} of {}, {} apart", counted(count, "window"),
                                counted(windows_->length, "observation"), windows_->step);
  }
  if (members_->mean()) {
    description_ += fmt::format("; averaged {} over {} {}", members_->mean() == Mean::r ? "r" : "Fisher's z", count,
                                count == 1 ? "matrix" : "matrices");
  }
}

void BatchInputs::extend(Job& job) const {
  job.left = representative_[0].get();
  job.right = representative_[1].get();
  job.members = &members_.value();
  job.stacked = job.members->mean() ? 0 : job.members->count();
  if (job.missing == Missing::complete) job.missing = Missing::propagate;
  const Options& options = request_.options;
  if (windows_) job.min_overlap = options.min_overlap.value_or(windows_->length);
  for (const Series& series : job.members->series()) {
    for (const auto& side : series.sides) {
      if (side->info().float64_array && !options.precision) job.precision = Precision::f64;
      if (is_on_gpu(before_stages(*side)) && job.device == Device::automatic) job.device = Device::gpu;
    }
  }
}

std::vector<std::string> BatchInputs::count_gaps(Report& report) const {
  report.missing_cells += dropped_gaps_;
  std::optional<FilledGaps> most;
  Index others = -1;
  for (const PreparedInputs* prepared : preparations_) {
    if (prepared == nullptr) continue;
    const std::vector<FilledGaps> own = prepared->count_gaps(report);
    others += own.empty() ? 0 : 1;
    for (const FilledGaps& gaps : own) {
      if (!most || gaps.share > most->share) most = gaps;
    }
  }
  if (!most) return {};
  std::vector<std::string> warnings{most->warning()};
  if (others > 0) warnings.push_back(fmt::format("gaps were filled in {} too", counted(others, "more member")));
  return warnings;
}

void BatchInputs::check_unchanged() const {
  for (const Inputs& inputs : others_) inputs.check_unchanged();
}

}  // namespace corr

#include "files/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>
#include <filesystem>
#include <unordered_map>
#include <unordered_set>

#include "formats/array/array_file.hpp"
#include "source/observation_subset.hpp"
#include "terminal/console.hpp"

namespace corr::app {
namespace {

/// The size on disk; 0 for a pipe.
Index file_bytes(const std::string& path) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  return error ? 0 : static_cast<Index>(bytes);
}

constexpr Index repeated = -1;

/// Each observation's index by its name, or `repeated`.
std::unordered_map<std::string_view, Index> index_observations(const SourceInfo& info) {
  std::unordered_map<std::string_view, Index> indices;
  for (Index i = 0; i < info.columns; ++i) {
    const auto [entry, is_new] = indices.emplace(info.observation_names[i], i);
    if (!is_new) entry->second = repeated;
  }
  return indices;
}

struct Matches {
  std::vector<Index> left;
  std::vector<Index> right;
};

/// The observations that both name, in the left's order.
Matches match_by_name(const SourceInfo& left, const SourceInfo& right) {
  const auto in_left = index_observations(left);
  const auto in_right = index_observations(right);
  Matches matches;
  for (Index i = 0; i < left.columns; ++i) {
    const std::string& name = left.observation_names[i];
    const auto partner = in_right.find(name);
    if (partner == in_right.end()) continue;
    if (partner->second == repeated || in_left.at(name) == repeated) {
      throw InputError(fmt::format(
          "{}: several observations are named '{}', so matching them by name is ambiguous; rename or drop them",
          partner->second == repeated ? right.name : left.name, name));
    }
    matches.left.push_back(i);
    matches.right.push_back(partner->second);
  }
  if (matches.left.size() >= 2) return matches;
  throw InputError(fmt::format(
      "{} and {} share the name of {} observation (their first are {} and {}); name them alike, or check --by",
      left.name, right.name, matches.left.empty() ? "no" : "only one", describe_observation(left, 0),
      describe_observation(right, 0)));
}

}  // namespace

Inputs::Inputs(const InputFlags& flags, int threads, Index host_budget, Timeline& timeline) {
  const auto open = [&](const std::string& path, std::optional<Shape> shape, std::string_view shape_flag) {
    const Format format = input_format(path, flags.format);
    const Source* source = nullptr;
    if (format == Format::text) {
      TableOptions options = flags.table;
      options.allow_unmatched = !flags.with.empty();
      options.threads = threads;
      options.host_memory = std::max<Index>(host_budget - bytes(), 1);
      source = open_table(path, options, timeline);
    } else {
      const BinOptions options{shape, flags.dtype, flags.skip_bytes.value_or(0), shape_flag};
      source = open_array(path, format, options, flags.table.by == VariablesIn::columns);
    }
    return flags.transform ? keep(std::make_unique<TransformedSource>(*source, *flags.transform)) : source;
  };
  left_ = open(flags.path, flags.shape, "--shape");
  if (!flags.with.empty()) right_ = open(flags.with, flags.with_shape, "--with-shape");
  if (flags.transform) description_ += fmt::format("; applied {}", name_of(*flags.transform));
  if (right_ == nullptr) return;
  refuse_unmatched_columns();
  match_observations(flags.transform && depends_on_order(*flags.transform));
}

const Source* Inputs::open_array(const std::string& path, Format format, const BinOptions& options, bool by_columns) {
  InputFile file(path);
  const ArrayLayout layout = format == Format::npy ? read_npy_layout(file) : read_bin_layout(file, options);
  std::vector<std::string> skipped;
  if (options.shape && layout.offset > 0) skipped.push_back("the first " + counted(layout.offset, "byte"));
  const Index rest = file.size() - layout.offset - static_cast<Index>(layout.bytes());
  if (rest > 0) skipped.push_back(counted(rest, "byte") + " after the array");
  const Source* source = keep(std::make_unique<ArrayFile>(std::move(file), by_columns ? layout.transposed() : layout));
  describe(*source, std::string(numpy_name(layout.type)), skipped);
  return source;
}

const Source* Inputs::open_table(const std::string& path, const TableOptions& options, Timeline& timeline) {
  const auto timer = timeline.measure(Phase::read, file_bytes(path));
  std::unique_ptr<Table> table = read_table(path, options);
  tables_.push_back(table.get());
  describe(*table, table->format() + " as float64", table->skipped());
  return keep(std::move(table));
}

void Inputs::describe(const Source& source, const std::string& type, const std::vector<std::string>& skipped) {
  const SourceInfo& info = source.info();
  description_ += fmt::format("{} {}: {} x {} (variables x observations), {}", description_.empty() ? "read" : "; and",
                              info.name, info.rows, info.columns, type);
  for (const std::string& phrase : skipped) description_ += (&phrase == skipped.data() ? ", skipped " : ", ") + phrase;
}

void Inputs::refuse_unmatched_columns() const {
  if (tables_.empty()) return;
  const std::vector<std::string>& others = tables_.back()->unmatched();
  for (const std::string& name : tables_.front()->unmatched()) {
    if (std::find(others.begin(), others.end(), name) == others.end()) continue;
    throw InputError(fmt::format("neither {} nor {} has a column '{}'; check --drop and --keep", left_->info().name,
                                 right_->info().name, name));
  }
}

void Inputs::match_observations(bool order_matters) {
  const SourceInfo& left = left_->info();
  const SourceInfo& right = right_->info();
  if (left.observation_names.empty() || right.observation_names.empty()) {
    if (left.columns != right.columns) {
      throw InputError(fmt::format(
          "{} has {} and {} has {}; the lengths must agree unless both tables name their observations, so check --by",
          left.name, counted(left.columns, "observation"), right.name, right.columns));
    }
    description_ += fmt::format("; paired {} by position", counted(left.columns, "observation"));
    return;
  }
  if (left.observation_names != right.observation_names) {
    Matches matches = match_by_name(left, right);
    if (order_matters && !std::is_sorted(matches.right.begin(), matches.right.end())) {
      throw InputError(
          fmt::format("{} and {} list their observations in different orders, and --transform follows each "
                      "file's own; sort both with the oldest first",
                      left.name, right.name));
    }
    left_ = keep(std::make_unique<ObservationSubset>(*left_, std::move(matches.left)));
    right_ = keep(std::make_unique<ObservationSubset>(*right_, std::move(matches.right)));
  }
  description_ += fmt::format("; matched {} by name, of {} and {}", counted(left_->info().columns, "observation"),
                              left.columns, right.columns);
}

const Source* Inputs::keep(std::unique_ptr<Source> source) { return sources_.emplace_back(std::move(source)).get(); }

Index Inputs::bytes() const {
  Index total = 0;
  for (const Table* table : tables_) total += table->bytes();
  return total;
}

std::vector<std::string> Inputs::duplicate_names() const {
  std::vector<std::string> warnings;
  for (const Source* source : {left_, right_}) {
    if (source == nullptr) continue;
    const SourceInfo& info = source->info();
    std::unordered_set<std::string_view> seen(info.variable_names.size());
    const std::string* first = nullptr;
    for (const std::string& name : info.variable_names) {
      if (!seen.insert(name).second && first == nullptr) first = &name;
    }
    if (first == nullptr) continue;
    warnings.push_back(fmt::format(
        "{}: {}, first '{}': a graph made from the names merges those variables; edges as .npy have indices", info.name,
        counted(info.rows - std::ssize(seen), "duplicate name"), *first));
  }
  return warnings;
}

bool reads_slowly(const InputFlags& flags) {
  constexpr Index slow_bytes = 256 * mib;
  constexpr Index gzip_ratio = 3;
  return input_format(flags.path, flags.format) == Format::text &&
         file_bytes(flags.path) >= slow_bytes / (has_extension(flags.path, ".gz") ? gzip_ratio : 1);
}

}  // namespace corr::app

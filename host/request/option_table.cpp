#include <corr/option_table.hpp>

#include "request/option_rows.hpp"
#include "request/reading_options.hpp"

namespace corr {
namespace {

using Rows = OptionRows<Request>;

/// A field of one of the request's parts.
template <class Part, class Field>
auto in(Part Request::*part, Field Part::*field) {
  return [=](Request& request) -> Field& { return request.*part.*field; };
}

/// Setting any field of an optional part brings the part about.
template <class Part, class Field>
auto in(std::optional<Part> Request::*part, Field Part::*field) {
  return
      [=](Request& request) -> Field& { return (request.*part ? *(request.*part) : (request.*part).emplace()).*field; };
}

void add_inputs(Rows& rows) {
  const auto next_input = [](Request& request) -> Data& {
    return is_given(request.input) ? request.batch.more_inputs.emplace_back() : request.input;
  };
  rows.add(Step::read, "input", some_data(), next_input,
           "The file to read; - is text on standard input. Several, or a 3-D .npy, give a matrix for each");
  rows.add(Step::read, "with", some_data(), &Request::with,
           "Correlate the input's M variables with this file's K. " + mention("with_by") + ", " +
               mention("with_transform") + " and so on apply to it alone");
  add_reading_options(rows);
}

void add_preparation(Rows& rows) {
  const auto add = [&](const char* name, auto kind, auto field, const std::string& help) {
    rows.add(Step::prepare, name, kind, in(&Request::preparation, field), help);
  };
  const ValueKind<decltype(&names_in)> names{Option::Takes::list, "LIST", names_in};
  const auto normalization = parsed_by("cpm|median|N|clr|none", &parse_normalization);
  add("observations", names, &Preparation::observations,
      "Only these: names with *, indices such as 0-4, or @FILE; after ^, all but these");
  add("normalize", normalization, &Preparation::normalize, "Scale each observation's counts to one total, or clr");
  add("with_normalize", normalization, &Preparation::with_normalize, "");
  add("transform", a_choice<Transform>(), &Preparation::transform, "Applied along each variable");
  add("with_transform", a_choice<Transform>(), &Preparation::with_transform, "");
  add("variables", names, &Preparation::variables, "Only these variables");
  add("with_variables", names, &Preparation::with_variables, "");
  add("min_nonzero", an_integer("N", 0), &Preparation::min_nonzero, "Drop variables with fewer values that are not 0");
  add("max_missing", a_number("SHARE"), &Preparation::max_missing, "Drop variables with a larger share of gaps");
  add("top_variance", an_integer("K", 1), &Preparation::top_variance, "Then keep the K variables that vary most");
  add("weights", some_data(), &Preparation::weights, "A weight for each observation; 0 drops it");
  add("half_life", a_number("H"), &Preparation::half_life, "Weights that halve every H observations into the past");
  add("regress", some_data(), &Preparation::regress, "Regress this table's columns out of every variable");
  add("regress_columns", names, &Preparation::regress_columns, "Only these regressors");
  add("detrend", an_integer("DEGREE", 0), &Preparation::detrend, "Regress out a polynomial trend");
  add("query", names, &Preparation::query, "Only these variables' rows of the result");
}

void add_statistic(Rows& rows) {
  const auto add = [&](const char* name, auto kind, auto field, const std::string& help) {
    rows.add(Step::statistic, name, kind, in(&Request::options, field), help);
  };
  add("method", a_choice<Method>(), &Options::method, "Default pearson");
  add("missing", a_choice<Missing>(), &Options::missing, "What a gap does to a pair (default pairwise)");
  add("max_outliers", a_number("P"), &Options::max_outliers, "Bicor: the most of either tail that may get weight 0");
  add("min_overlap", an_integer("N", 1), &Options::min_overlap,
      "Pairs that share fewer observations are NaN (default 2; selections 3)");
  add("precision", a_choice<Precision>(), &Options::precision,
      "Default f64 for a float64 array and covariance, else f32");
  add("fisher_z", a_switch(), &Options::fisher_z, "Write atanh(r)");
  rows.add(Step::statistic, "window", an_integer("W", 1), in(&Request::batch, &Batch::window),
           "A matrix for each window of W observations");
  rows.add(Step::statistic, "step", an_integer("S", 1), in(&Request::batch, &Batch::step),
           "From one window to the next (default 1)");
  rows.add(Step::function, "mean", a_choice<Mean>(), in(&Request::batch, &Batch::mean),
           "One matrix instead of many: their mean, through Fisher's z or as they are");
}

void add_function(Rows& rows) {
  const auto add = [&](const char* name, auto kind, auto field, const std::string& help) {
    rows.add(Step::function, name, kind, in(&Request::function, field), help);
  };
  add("repair", a_switch(), &MatrixFunction::repair, "Make the matrix positive definite");
  add("shrink", parsed_by("ledoit-wolf|S", &parse_shrinkage), &MatrixFunction::shrink,
      "Move the matrix towards a multiple of the identity, by an estimated share or by S");
  add("partial", a_switch(), &MatrixFunction::partial, "Each pair's correlation given all other variables");
  add("adjacency", a_choice<Adjacency>(), &MatrixFunction::adjacency, "|r|, (1 + r) / 2 or max(r, 0), to a power");
  add("power", a_number("B"), &MatrixFunction::power, "The adjacency's power (default 6; 12 if it is signed)");
  add("tom", a_choice<Tom>("unsigned"), &MatrixFunction::tom, "The adjacency's topological overlap, as in WGCNA");
  add("distance", a_switch(), &MatrixFunction::distance, "Write 1 less the value");
  add("soft_threshold", a_switch(), &MatrixFunction::soft_threshold, "");
  add("powers", ValueKind<decltype(&numbers_in)>{Option::Takes::list, "B,B,...", numbers_in}, &MatrixFunction::powers,
      "The powers that a soft threshold is chosen from (default 1 to 10, and 12 to 20 by 2)");
}

void add_selection(Rows& rows) {
  const auto add = [&](const char* name, auto kind, auto field, const std::string& help) {
    rows.add(Step::result, name, kind, in(&Request::selection, field), help);
  };
  add("top_k", an_integer("K", 1), &Selection::top_k, "Edges: for each variable, its K strongest partners");
  add("threshold", a_number("R"), &Selection::threshold, "Edges: every pair at least this strong");
  add("fdr", a_number("Q"), &Selection::fdr, "Edges: every pair that passes Benjamini-Hochberg at Q");
  add("density", a_number("SHARE"), &Selection::density, "Edges: this share of all pairs, the strongest");
  add("max_p", a_number("P"), &Selection::max_p, "Edges: every pair whose p-value is at most P");
  add("within", parsed_by("D", &parse_within), &Selection::within,
      "Only pairs at most D variables apart, or as near as 250kb or 1Mb");
  add("sign", a_choice<Sign>(), &Selection::sign, "Strength is |r| (default), r if positive, -r if negative, or r");
  add("fields", some_choices<EdgeField>("A,B,..."), &Selection::fields,
      "What edges hold, of " + join(names_of<EdgeField>, ", "));
  add("summary", some_choices<Summary>("A,B,..."), &Selection::summary,
      "Instead of edges, for each variable: " + join(names_of<Summary>, ", "));
}

void add_files(Rows& rows) {
  const auto add = [&](const char* name, auto kind, auto field, const std::string& help) {
    rows.add(Step::result, name, kind, in(&Request::files, field), help);
  };
  const auto in_style = [](auto field) {
    return [=](Request & request) -> auto& { return request.files.heatmap_style.*field; };
  };
  add("out", a_path(), &Files::out, "The file for the result; - is TSV on standard output");
  add("bin_header", a_choice<bool>(), &Files::bin_header,
      "Default yes, unless the input was given " + mention("shape"));
  rows.add(Step::result, "upper", a_switch(), &Request::upper,
           "Only the pairs i < j, in the order of SciPy's squareform");
  add("labels_out", a_path(), &Files::labels_out, "Also write the variables' names, one a line");
  add("counts", a_path(), &Files::counts, "Also write each pair's number of observations");
  add("p_values", a_path(), &Files::p_values, "Also write each pair's two-sided p-value");
  add("heatmap", a_path(), &Files::heatmap, "Also draw the matrix, as a .png");
  rows.add(Step::result, "heatmap_order", a_choice<HeatmapOrder>(), in_style(&HeatmapStyle::order),
           "Default grouped: similar variables side by side");
  rows.add(Step::result, "heatmap_range",
           ValueKind<decltype(&parse_heatmap_range)>{Option::Takes::list, "auto|LO,HI", parse_heatmap_range},
           in_style(&HeatmapStyle::range), "The values at the two ends of the colours");
  add("order_out", a_path(), &Files::order_out, "Also write the names in the picture's order");
}

void add_run(Rows& rows) {
  rows.add(Step::machine, "device", a_choice<Device>(), in(&Request::options, &Options::device),
           "auto takes a GPU if the job repays its start-up");
  rows.add(Step::machine, "math", a_choice<Math>(), in(&Request::options, &Options::math),
           "How the GPU multiplies at f32");
  rows.add(Step::checks, "validate", a_choice<Coverage>("sample"), &Request::validate,
           "Compare the result with the float64 reference");
  rows.add(Step::checks, "report", a_path(), in(&Request::files, &Files::report),
           "Write the phases and the plan as JSON");
}

const Rows& request_rows() {
  static const Rows table = [] {
    Rows rows;
    for (const auto add : {add_inputs, add_preparation, add_statistic, add_function, add_files, add_selection, add_run})
      add(rows);
    return rows;
  }();
  return table;
}

const OptionRows<Resources>& resource_rows() {
  static const OptionRows<Resources> table = [] {
    constexpr Index most = 1024;
    OptionRows<Resources> rows;
    rows.add(Step::machine, "gpu", an_integer("N", 0, most), &Resources::gpu, "Which GPU (default 0)");
    rows.add(Step::machine, "gpu_memory", a_size(), &Resources::gpu_memory, "A budget, such as 4G");
    rows.add(Step::machine, "host_memory", a_size(), &Resources::host_memory, "A budget, such as 512M");
    rows.add(Step::machine, "threads", an_integer("N", 1, most), &Resources::threads, "Default: every core");
    return rows;
  }();
  return table;
}

}  // namespace

std::span<const Option> request_options() { return request_rows().options(); }

std::span<const Option> resource_options() { return resource_rows().options(); }

void set_option(Request& request, std::string_view name, const OptionValue& value) {
  request_rows().set(request, name, value);
}

void set_option(Resources& resources, std::string_view name, const OptionValue& value) {
  resource_rows().set(resources, name, value);
}

}  // namespace corr

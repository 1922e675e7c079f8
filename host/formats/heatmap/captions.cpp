#include "formats/heatmap/captions.hpp"

#include <fmt/core.h>

#include <cctype>
#include <cmath>

#include "formats/heatmap/collector.hpp"
#include "formats/heatmap/colour_scale.hpp"

namespace corr::heatmap {
namespace {

std::string counted_with_commas(Index count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (Index place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(digits.begin() + place, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string file_name(const SourceInfo& info) { return info.name.substr(info.name.rfind('/') + 1); }

std::string with_sign(double value, const std::string& magnitude) {
  return (value < 0 && magnitude.find_first_not_of("0.") != std::string::npos ? "−" : "") + magnitude;
}

}  // namespace

std::string title_of(const Job& job) {
  std::string title(name_of(job.named_method()));
  title.front() = static_cast<char>(std::toupper(title.front()));
  if (job.method == Method::cosine) {
    title += " similarity";
  } else if (job.method != Method::covariance) {
    title += " correlation";
  }
  const MatrixFunction& function = job.function;
  if (function.repair) title += ", repaired";
  if (function.shrink) title += ", shrunk";
  if (function.partial) title += ", partial";
  if (has_adjacency(function)) {
    title += fmt::format(", {} at power {:g}", function.tom ? "TOM" : "adjacency", power_of(function));
  }
  if (function.distance) title += ", distance";
  return job.fisher_z ? title + ", Fisher z" : title;
}

std::string subtitle_of(const Job& job, HeatmapOrder order) {
  const std::string what =
      job.symmetric
          ? fmt::format("{}: {},", file_name(job.left->info()), counted_with_commas(job.rows(), "variable"))
          : fmt::format("{} (rows) with {} (columns):", file_name(job.left->info()), file_name(job.right->info()));
  return fmt::format("{} {}, {}", what, counted_with_commas(job.observations(), "observation"),
                     order == HeatmapOrder::grouped ? "grouped by similarity" : "in input order");
}

std::string axis_caption(const SourceInfo& info, bool with_source) {
  std::string caption = counted_with_commas(info.rows, "variable");
  if (with_source) caption += " of " + file_name(info);
  if (info.rows > resolution) caption += fmt::format(", averaged up to {} at a time", ceil_div(info.rows, resolution));
  return caption;
}

std::string symbol_of(const Job& job) {
  if (job.fisher_z) return "z";
  if (job.function.distance) return "d";
  if (has_adjacency(job.function)) return job.function.tom ? "TOM" : "a";
  return gives_covariances(job) ? "cov" : job.method == Method::cosine ? "cos" : "r";
}

std::string tick_text(const Job& job, double shade, const Scale& scale) {
  const double value = scale.value_at(shade);
  const bool passed =
      std::abs(shade) == 1 && !(is_bounded(job) && (value - (job.function.distance ? 1 : 0)) * shade >= 1);
  return (!passed ? "" : shade > 0 ? "≥ " : "≤ ") + with_sign(value, fmt::format("{:.5g}", std::abs(value)));
}

std::string cell_text(double value, double limit) {
  if (std::isnan(value)) return "NaN";
  const double size = std::abs(value);
  if (limit < 0.1 || std::max(limit, size) >= 1e5) return with_sign(value, fmt::format("{:.2g}", size));
  return with_sign(value, fmt::format("{:.{}f}", size, limit < 10 ? 2 : limit < 100 ? 1 : 0));
}

}  // namespace corr::heatmap

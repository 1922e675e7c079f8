#include "formats/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <corr/error.hpp>
#include <filesystem>

#include "core/text.hpp"
#include "files/hidden_name.hpp"
#include "files/paths.hpp"
#include "formats/array/array_formats.hpp"
#include "formats/brain/brain_formats.hpp"
#include "formats/cells/cell_formats.hpp"
#include "formats/matrix_market/market_format.hpp"
#include "formats/plink/plink_format.hpp"
#include "formats/table/other_formats.hpp"
#include "formats/text/text_format.hpp"

namespace corr {
namespace {

/// The format with the longest extension that fits, so that .dconn.nii wins over .nii. Null if there is none.
const FormatHandler* by_extension(const std::string& path, std::vector<std::string_view> Format::*extensions) {
  const FormatHandler* found = nullptr;
  std::string_view longest;
  for (const FormatHandler& format : format_handlers()) {
    for (const std::string_view extension : format.about.*extensions) {
      if (extension.size() <= longest.size() || !has_extension(without_gz(path), extension)) continue;
      found = &format;
      longest = extension;
    }
  }
  if (found != nullptr && has_extension(path, ".gz") && !found->about.gzip) {
    throw UsageError(
        fmt::format("{}: {} cannot be gzipped; use a plain {} file", path, found->about.description, longest));
  }
  return found;
}

const FormatHandler& by_name(std::string_view name) {
  for (const FormatHandler& format : format_handlers()) {
    if (format.about.name == name && format.open != nullptr) return format;
  }
  throw UsageError(fmt::format("{}: corr reads no format of that name", mention("format", name)));
}

bool is_pipe(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_fifo(path, ignored) || path == "/dev/stdin";
}

}  // namespace

std::span<const FormatHandler> format_handlers() {
  static const std::array table{
      bin_handler(),   npy_handler(),         text_handler(),    matrix_market_handler(), nifti_handler(),
      cifti_handler(), tenx_folder_handler(), tenx_h5_handler(), h5ad_handler(),          plink_handler(),
  };
  return table;
}

std::vector<Format> formats() {
  std::vector<Format> all;
  for (const FormatHandler& format : format_handlers()) all.push_back(format.about);
  return all;
}

void remove_unfinished_files() { HiddenName::remove_all(); }

const FormatHandler& input_format(const std::string& path, const std::optional<std::string>& named) {
  if (path == "-") {
    if (named.value_or("text") == "text") return by_name("text");
    throw UsageError(fmt::format("{}: standard input can only be text; name a file", mention("format", *named)));
  }
  if (named) return by_name(*named);
  for (const FormatHandler& format : format_handlers()) {
    if (format.recognizes != nullptr && format.recognizes(path)) return format;
  }
  if (const FormatHandler* format = by_extension(path, &Format::reads)) return *format;
  table::refuse_other_extensions(path);
  if (is_pipe(path)) return by_name("text");
  std::vector<std::string_view> usual;
  for (const FormatHandler& format : format_handlers()) {
    if (!format.about.reads.empty()) usual.push_back(format.about.reads.front());
  }
  throw UsageError(fmt::format("{}: the extension names no format that corr reads, such as {}; if it is one, give {}",
                               path, join(usual, ", "), mention("format")));
}

const FormatHandler& output_format(const std::string& path) {
  if (const FormatHandler* format = by_extension(path, &Format::writes)) return *format;
  if (is_stream(path)) return by_name(discards(path) ? "npy" : "text");
  throw UsageError(fmt::format("{}: the extension names no format that corr writes; use {}", path,
                               extensions_written([](const FormatHandler&) { return true; })));
}

std::string extensions_written(const std::function<bool(const FormatHandler&)>& test) {
  std::vector<std::string_view> usual;
  for (const FormatHandler& format : format_handlers()) {
    if (!format.about.writes.empty() && test(format)) usual.push_back(format.about.writes.front());
  }
  const std::string_view last = usual.back();
  usual.pop_back();
  return fmt::format("{}{}{}", join(usual, ", "), usual.empty() ? "" : " or ", last);
}

}  // namespace corr

#include "formats/cells/tenx_folder.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "files/paths.hpp"
#include "formats/cells/cell_counts.hpp"
#include "formats/matrix_market/market_matrix.hpp"

namespace corr {
namespace {

namespace fs = std::filesystem;

/// GEO puts a sample's name before those of its three files. Empty unless the folder has just one such sample.
std::string sample_prefix(const std::string& folder) {
  std::set<std::string> prefixes;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || !(name.ends_with("matrix.mtx") || name.ends_with("matrix.mtx.gz"))) continue;
    prefixes.insert(name.substr(0, name.rfind("matrix.mtx")));
  }
  return prefixes.size() == 1 ? *prefixes.begin() : "";
}

/// A feature's line has its id, its symbol and, from Cell Ranger 3 on, its type.
void read_features(const std::string& path, TenxCounts& counts, Allowance& allowance) {
  TextLines lines(path);
  std::optional<bool> has_types;
  while (const auto line = lines.next()) {
    std::string_view rest = *line;
    const auto next_field = [&] {
      const std::string_view field = rest.substr(0, rest.find('\t'));
      rest.remove_prefix(std::min(rest.size(), field.size() + 1));
      return field;
    };
    const std::string_view id = next_field();
    const std::string_view symbol = next_field();
    const std::string_view type = next_field();
    if (has_types.value_or(!type.empty()) == type.empty()) {
      lines.refuse(
          fmt::format("{} has other columns than the first line; copy or save the file again", quoted_excerpt(*line)));
    }
    has_types = !type.empty();
    allowance.add_name(counts.symbols, std::string(symbol.empty() ? id : symbol));
    if (*has_types) allowance.add_name(counts.feature_types, std::string(type));
  }
}

std::vector<std::string> read_barcodes(const std::string& path, Allowance& allowance) {
  TextLines lines(path);
  std::vector<std::string> barcodes;
  while (const auto line = lines.next()) allowance.add_name(barcodes, std::string(line->substr(0, line->find('\t'))));
  return barcodes;
}

void check_list_length(const std::string& list, Index listed, const std::string& matrix, Index wanted,
                       std::string_view axis) {
  if (listed == wanted) return;
  throw InputError(fmt::format(
      "{}: it has {}, but {} has {}; {}", list, counted(listed, "line"), matrix, counted(wanted, axis),
      listed == wanted + 1 ? "remove its header, if it has one, or copy the folder again" : "copy the folder again"));
}

}  // namespace

bool is_tenx_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) && (!fs::path(path).has_extension() || !tenx_files(path).front().empty());
}

std::vector<std::string> tenx_files(const std::string& folder) {
  const std::string start = fs::path(folder) / sample_prefix(folder);
  const auto first_of = [&](std::initializer_list<const char*> names) -> std::string {
    std::error_code ignored;
    for (const char* name : names) {
      if (fs::is_regular_file(start + name, ignored)) return start + name;
    }
    return "";
  };
  return {first_of({"matrix.mtx.gz", "matrix.mtx"}),
          first_of({"features.tsv.gz", "features.tsv", "genes.tsv.gz", "genes.tsv"}),
          first_of({"barcodes.tsv.gz", "barcodes.tsv"})};
}

std::unique_ptr<Source> open_tenx_folder(const Opening& opening) {
  const std::vector<std::string> files = tenx_files(opening.path);
  const std::string& matrix = files[0];
  const std::string& features = files[1];
  const std::string& barcodes = files[2];
  if (matrix.empty() || features.empty() || barcodes.empty()) {
    throw InputError(
        fmt::format("{}: a folder is read as 10x counts, but this has no {}, gzipped or not; name a file, or the "
                    "folder of one sample",
                    opening.path,
                    matrix.empty()     ? "matrix.mtx"
                    : features.empty() ? "features.tsv or genes.tsv"
                                       : "barcodes.tsv"));
  }
  const auto timer = opening.timeline.measure(Phase::read, file_bytes(matrix));
  Allowance allowance(opening.path, opening.host_memory);
  TextLines lines(matrix);
  const MarketHeader header = read_market_header(lines, matrix);
  TenxCounts counts{.barcodes = read_barcodes(barcodes, allowance)};
  read_features(features, counts, allowance);
  check_list_length(features, std::ssize(counts.symbols), matrix, header.rows, "row");
  check_list_length(barcodes, std::ssize(counts.barcodes), matrix, header.columns, "column");
  ThreadPool pool(opening.threads > 1 ? opening.threads : 0);
  counts.matrix = read_market_matrix(lines, header, allowance, pool);
  return tenx_source(opening, std::move(counts), allowance, pool);
}

}  // namespace corr

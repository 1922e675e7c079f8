#include "request/covariates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "files/paths.hpp"
#include "formats/formats.hpp"
#include "formats/table/other_formats.hpp"
#include "formats/table/small_table.hpp"
#include "math/common.hpp"
#include "request/arrays.hpp"

namespace corr {
namespace {

using table::Cell;
using Cells = MatrixView<const Cell>;
using NameSet = std::unordered_set<std::string_view>;

/// With a row for each of its own observations.
struct CovariateTable {
  Covariates covariates;
  Index rows = 0;
  /// Empty if it has none.
  std::vector<std::string> row_names{};
};

/// Whether they are 0, 1, 2 or 1, 2, 3 and so on, as pandas and R name what has no names.
template <class NameAt>
bool are_row_numbers(Index count, NameAt name_at) {
  const Index first = count > 0 && name_at(0) == "0" ? 0 : 1;
  for (Index i = 0; i < count; ++i) {
    if (name_at(i) != std::to_string(first + i)) return false;
  }
  return true;
}

/// Finds what in a table of text names its observations and its columns.
class TextLayout {
 public:
  TextLayout(Cells cells, const SourceInfo& input)
      : cells_(cells),
        expected_(input.columns),
        known_(input.observation_names.begin(), input.observation_names.end()) {
    const Labels down = best_labels(cells, cells.columns);
    const Labels across = best_labels(cells.transposed(), 1);
    const auto fits = [&](Index length) { return length == expected_ || length == expected_ + 1; };
    const bool unmatched = down.matches == 0 && across.matches == 0;
    const bool by_shape = cells.rows == 1 || (!fits(cells.rows) && fits(cells.columns));
    if (unmatched ? by_shape : across.matches > down.matches) cells_ = cells.transposed();
    if (unmatched) {
      header_ = has_header_by_looks();
      if (has_labels_by_looks()) labels_ = 0;
    } else {
      labels_ = (across.matches > down.matches ? across : down).column;
      header_ = !known_.contains(cells_(0, labels_).name()) &&
                (cells_(0, labels_).blank() || has_header_by_looks() || !row_has(0, Cell::Kind::number));
    }
  }

  [[nodiscard]] CovariateTable read(std::string name) const {
    CovariateTable found{{std::move(name), header_, {}}, cells_.rows - first_row()};
    for (Index i = first_row(); i < cells_.rows && labels_ >= 0; ++i) {
      found.row_names.push_back(cells_(i, labels_).name());
    }
    for (Index j = 0; j < cells_.columns; ++j) {
      if (!is_identifier(j)) found.covariates.columns.push_back(read_column(j));
    }
    return found;
  }

 private:
  struct Labels {
    Index column = -1;
    Index matches = 0;
  };

  [[nodiscard]] Index first_row() const { return header_ ? 1 : 0; }

  [[nodiscard]] bool row_has(Index row, Cell::Kind kind) const {
    for (Index j = 0; j < cells_.columns; ++j) {
      if (cells_(row, j).kind == kind) return true;
    }
    return false;
  }

  /// Of the first so many columns, the one with the most names of the input's observations.
  [[nodiscard]] Labels best_labels(Cells cells, Index columns) const {
    Labels best;
    for (Index j = 0; j < columns && cells.columns > 1 && !known_.empty(); ++j) {
      std::unordered_set<std::string> distinct;
      Index words = 0;
      Index numbers = 0;
      for (Index i = 0; i < cells.rows; ++i) {
        const auto [name, is_new] = distinct.insert(cells(i, j).name());
        if (is_new && known_.contains(*name)) ++(cells(i, j).is_number() ? numbers : words);
      }
      // Ages and the like can equal some numbered names by chance, and a batch's letters some short ones.
      const bool plausible = words > 0 || (j < 2 && 4 * numbers > 3 * std::min(expected_, cells.rows - 1));
      if (plausible && 2 * std::ssize(distinct) > cells.rows && words + numbers > best.matches) {
        best = {j, words + numbers};
      }
    }
    return best;
  }

  /// Whether the column's first cell is a word that stands over numbers, or that does not come again.
  [[nodiscard]] std::pair<bool, bool> looks_of_heading(Index column) const {
    const Cell& top = cells_(0, column);
    Index numbers = 0;
    Index words = 0;
    bool recurs = false;
    for (Index i = 1; i < cells_.rows && top.is_word(); ++i) {
      numbers += cells_(i, column).is_number() ? 1 : 0;
      words += cells_(i, column).is_word() ? 1 : 0;
      recurs = recurs || cells_(i, column).text == top.text;
    }
    return {numbers > 0 && words == 0, top.is_word() && !recurs};
  }

  [[nodiscard]] bool has_header_by_looks() const {
    bool all_unique_words = true;
    for (Index j = 0; j < cells_.columns; ++j) {
      const auto [over_numbers, unique] = looks_of_heading(j);
      if (over_numbers) return true;
      all_unique_words = all_unique_words && unique;
    }
    if (cells_.rows != expected_ + 1) return false;
    const auto heading = [&](Index j) { return cells_(0, j).text; };
    return all_unique_words || (cells_.columns > 1 && (heading(0).empty() || are_row_numbers(cells_.columns, heading)));
  }

  [[nodiscard]] bool has_labels_by_looks() const {
    return cells_.columns > 1 && ((header_ && cells_(0, 0).blank()) || has_distinct_words(0));
  }

  [[nodiscard]] bool has_distinct_words(Index column) const {
    NameSet seen;
    for (Index i = first_row(); i < cells_.rows; ++i) {
      if (!cells_(i, column).is_word() || !seen.insert(cells_(i, column).text).second) return false;
    }
    return true;
  }

  /// The labels, and what else names the rows: row numbers under a blank heading, or PLINK's family and individual.
  [[nodiscard]] bool is_identifier(Index column) const {
    if (column == labels_) return true;
    if (header_) {
      return table::is_listed(cells_(0, column).text, "#fid|fid|#iid|iid") || (column == 0 && cells_(0, 0).blank());
    }
    return labels_ >= 0 && column < 2 && (column < labels_ || has_distinct_words(column) || repeats_labels(column));
  }

  [[nodiscard]] bool repeats_labels(Index column) const {
    for (Index i = 0; i < cells_.rows; ++i) {
      if (cells_(i, column).text != cells_(i, labels_).text) return false;
    }
    return true;
  }

  [[nodiscard]] Covariate read_column(Index column) const {
    // Batches may be called 1, 2 and 2b. More numbers than this beside a word are measurements with a mistake.
    constexpr std::size_t most_numbered_levels = 8;
    Covariate found{header_ ? cells_(0, column).name() : "", {}};
    const Cell* first_word = nullptr;
    for (Index i = first_row(); i < cells_.rows; ++i) {
      const Cell& cell = cells_(i, column);
      if (cell.is_word() && first_word == nullptr) first_word = &cell;
      found.values.push_back(cell.is_number() ? cell.value : math::not_a_number);
    }
    if (first_word == nullptr) return found;
    std::unordered_map<std::string_view, Index> levels;
    std::set<double> numbers;
    for (Index i = first_row(); i < cells_.rows; ++i) {
      const Cell& cell = cells_(i, column);
      if (cell.kind == Cell::Kind::missing) continue;
      if (cell.is_number()) numbers.insert(cell.value);
      found.values[i - first_row()] = static_cast<double>(levels.emplace(cell.text, levels.size()).first->second);
    }
    found.levels = std::ssize(levels);
    const bool fractions = std::ranges::any_of(numbers, [](double number) { return number != std::floor(number); });
    if (fractions || numbers.size() > most_numbered_levels) found.stray_word = first_word->name();
    return found;
  }

  Cells cells_;
  Index expected_;
  NameSet known_;
  bool header_ = false;
  Index labels_ = -1;
};

/// A source's rows are the observations, unless its names or its shape say otherwise.
CovariateTable table_of_source(const Source& source, const SourceInfo& input) {
  const SourceInfo& info = source.info();
  const NameSet known(input.observation_names.begin(), input.observation_names.end());
  const auto matches = [&](const std::vector<std::string>& names) {
    return std::ranges::count_if(names, [&](const std::string& name) { return known.contains(name); });
  };
  const Index down = matches(info.variable_names);
  const Index across = matches(info.observation_names);
  const bool by_shape = info.rows != input.columns && (info.columns == input.columns || info.rows == 1);
  const bool transposed = std::max(down, across) > 0 ? across > down : by_shape;

  Matrix<double> stored(info.rows, info.columns);
  read_doubles(source, {0, info.rows}, {0, info.columns}, stored.data());
  const MatrixView<double> values = transposed ? stored.view().transposed() : stored.view();
  const std::vector<std::string>& headings = transposed ? info.variable_names : info.observation_names;
  CovariateTable found{
      {info.name, !headings.empty(), {}}, values.rows, transposed ? info.observation_names : info.variable_names};
  for (Index j = 0; j < values.columns; ++j) {
    Covariate column{headings.empty() ? "" : headings[j], std::vector<double>(values.rows)};
    for (Index i = 0; i < values.rows; ++i) column.values[i] = values(i, j);
    found.covariates.columns.push_back(std::move(column));
  }
  return found;
}

/// The table's row for each observation that is left.
std::vector<Index> rows_for(const CovariateTable& found, const ObservationsAsRead& observations) {
  const SourceInfo& input = observations.info;
  const std::string& name = found.covariates.name;
  const std::vector<std::string>& labels = found.row_names;
  constexpr Index ambiguous = -1;
  std::unordered_map<std::string_view, Index> row_of;
  for (Index row = 0; row < std::ssize(labels); ++row) {
    if (const auto [entry, is_new] = row_of.emplace(labels[row], row); !is_new) entry->second = ambiguous;
  }
  const auto is_labelled = [&](const std::string& observation) { return row_of.contains(observation); };
  const bool merely_numbered = are_row_numbers(std::ssize(labels), [&](Index i) { return labels[i]; }) &&
                               std::ranges::none_of(input.observation_names, is_labelled);
  if (merely_numbered || input.observation_names.empty() || labels == input.observation_names) {
    if (found.rows == input.columns) return {observations.origins.begin(), observations.origins.end()};
    throw InputError(fmt::format("{} has values for {}, but {} has {}; give one for each observation as it is read",
                                 name, counted(found.rows, "observation"), input.name, input.columns));
  }
  std::vector<Index> rows;
  for (const Index origin : observations.origins) {
    const std::string& observation = input.observation_names[origin];
    const auto entry = row_of.find(observation);
    if (entry == row_of.end()) {
      throw InputError(fmt::format(
          "{} has nothing for the observation {} of {}, and names its first {}; name them alike, or leave it out with "
          "{}",
          name, table::excerpt(observation), input.name, table::excerpt(labels.front()), mention("observations")));
    }
    if (entry->second == ambiguous) {
      throw InputError(fmt::format("{} names {} more than once; keep one", name, table::excerpt(observation)));
    }
    rows.push_back(entry->second);
  }
  return rows;
}

/// Such tables come as .cov, .par, .eigenvec and more, so any that no other format claims is text.
bool is_read_as_text(const std::string& path) {
  const auto claims = [&](const FormatHandler& format) {
    const auto fits = [&](std::string_view extension) { return has_extension(path, extension); };
    return format.about.name != "text" && std::ranges::any_of(format.about.reads, fits);
  };
  return std::ranges::none_of(format_handlers(), claims);
}

}  // namespace

Covariates read_covariates(const Data& data, const std::string& option, const ObservationsAsRead& observations,
                           InputOpener& opener) {
  CovariateTable found;
  if (const auto* path = std::get_if<std::string>(&data); path != nullptr && is_read_as_text(*path)) {
    table::refuse_other_extensions(*path);
    const table::SmallTable text(*path);
    found = TextLayout(text.cells(), observations.info).read(text.name());
  } else {
    const auto source = readable_on_host(opener.open(data, {}, {.name = option, .takes_vector = true}));
    found = table_of_source(*source, observations.info);
  }
  const std::vector<Index> rows = rows_for(found, observations);
  for (Covariate& column : found.covariates.columns) {
    std::vector<double> matched;
    matched.reserve(rows.size());
    for (const Index row : rows) matched.push_back(column.values[row]);
    column.values = std::move(matched);
  }
  return std::move(found.covariates);
}

}  // namespace corr

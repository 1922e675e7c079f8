#include <array>
#include <corr/error.hpp>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "formats/table/fields.hpp"
#include "formats/table/numbers.hpp"
#include "formats/table/read_table.hpp"
#include "require.hpp"

namespace corr::fuzz {
namespace {

constexpr std::size_t flag_bytes = 3;
/// It keeps the reader's buffers small, and so each run quick.
constexpr Index budget = mib;

/// Takes flags from the input's last bytes, so that any sample file is a seed.
TableOptions options_from(std::string_view bytes) {
  unsigned choices = 0;
  std::memcpy(&choices, bytes.data(), flag_bytes);
  const auto one_of = [&]<class T>(std::optional<T>& flag, std::initializer_list<T> values) {
    const std::size_t choice = choices % (2 * values.size());
    choices /= 2 * values.size();
    if (choice < values.size()) flag = values.begin()[choice];
  };
  TableOptions options{.host_memory = budget};
  one_of(options.by, {VariablesIn::rows, VariablesIn::columns});
  one_of(options.header, {true, false});
  one_of(options.row_labels, {std::string("yes"), std::string("no"), std::string("2"), std::string("a")});
  one_of(options.delimiter, {std::string(","), std::string(";"), std::string("tab"), std::string("space")});
  one_of(options.decimal, {std::string("."), std::string(",")});
  one_of(options.skip_lines, {Index{0}, Index{1}});
  if (choices % 8 == 1) options.drop = {"1", "*b"};
  if (choices % 8 == 2) options.keep = {"a*", "2"};
  if (choices % 8 == 3) options.na = {"-9", "x"};
  options.allow_unmatched = choices % 16 < 8;
  options.vector_allowed = choices % 32 < 16;
  return options;
}

void read_whole(std::string_view text, const TableOptions& options) {
  // The extension is a clue to the layout.
  const char* file = std::array{"t", "t", "t.bed", "t.1D"}[text.size() % 4];
  try {
    const std::unique_ptr<Table> table = read_table(table::open_memory(text, file), options);
    const SourceInfo& info = table->info();
    require(info.rows > 0 && info.columns > 0, "a table is not empty");
    require(info.variable_names.empty() || std::ssize(info.variable_names) == info.rows, "a name for each variable");
    require(info.observation_names.empty() || std::ssize(info.observation_names) == info.columns,
            "a name for each observation");
    std::vector<double> values(info.rows * info.columns);
    table->read({0, info.rows}, {0, info.columns}, values.data(), info.columns);
    for (const std::string& phrase : info.skipped) require_one_line(phrase);
    for (const std::string& warning : info.warnings) require_one_line(warning);
  } catch (const Error& error) {
    require_one_line(error.what());
  }
}

/// Inputs are smaller than a block, so the cutting of blocks is checked by itself.
void cut_in_half(const std::string& lines, char delimiter) {
  const char* cut = lines.data() + table::whole_records({lines.data(), lines.size() / 2}, delimiter);
  table::FieldCursor cursor(lines, delimiter);
  while (cursor.position() < cut && cursor.start_record()) {
    while (cursor.in_record()) {
      if (cursor.next_field().flaw != table::Field::Flaw::none) return;
    }
  }
  require(cursor.position() == cut, "a block ends where a record does");
}

void compare_number_readers(const std::string& lines, char decimal) {
  double value = 0;
  if (const char* stop = table::scan_number(lines.data(), lines.data() + lines.size(), decimal, value)) {
    require(table::parse_number({lines.data(), stop}, {decimal}) == value, "both number readers agree");
  }
}

}  // namespace
}  // namespace corr::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace corr::fuzz;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (size < flag_bytes || text.ends_with('\n')) {
    read_whole(text, {.host_memory = budget});
  } else {
    read_whole(text.substr(0, size - flag_bytes), options_from(text.substr(size - flag_bytes)));
  }
  const std::string lines = std::string(text) + '\n';
  for (const char delimiter : {',', '\t', ' '}) cut_in_half(lines, delimiter);
  for (const char decimal : {'.', ','}) compare_number_readers(lines, decimal);
  return 0;
}

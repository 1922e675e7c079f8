#include "request/reading_options.hpp"

#include "formats/formats.hpp"
#include "formats/plink/region.hpp"
#include "request/option_rows.hpp"

namespace corr {
namespace {

auto a_format() {
  std::vector<std::string_view> names;
  for (const FormatHandler& format : format_handlers()) {
    if (format.open != nullptr) names.push_back(format.about.name);
  }
  return parsed_by(join(names, "|"),
                   [names](std::string_view text) { return std::string(names[parse_choice(text, names)]); });
}

std::string checked_region(const std::string& text) {
  static_cast<void>(Region(text));
  return text;
}

/// The table of the options that read a file. It calls `visit(name, field, kind, help)` for each.
template <class Visit>
void for_each_reading_option(Visit visit) {
  visit("format", &Reading::format, a_format(), "Instead of what the extension says");
  visit("by", &Reading::by, a_choice<VariablesIn>(), "What the variables are (default rows, or genes)");
  visit("shape", &Reading::shape, parsed_by("MxN", &parse_shape), ".bin: the file has no header, and this shape");
  visit("dtype", &Reading::dtype, a_choice<Precision>(), ".bin: insist on this type (default: the file's size tells)");
  visit("skip_bytes", &Reading::skip_bytes, an_integer("N", 0), ".bin, with a shape: bytes before the values");
  visit("header", &Reading::header, a_choice<bool>(), "Text: whether the first row holds names");
  visit("row_labels", &Reading::row_labels, a_text("yes|no|COLUMN"),
        "Text: whether the first column holds names, or which does");
  visit("delimiter", &Reading::delimiter, a_text("C"), "Text: a character, tab or space");
  visit("decimal", &Reading::decimal, a_text("C"), "Text: the decimal mark, . or ,");
  visit("skip_lines", &Reading::skip_lines, an_integer("N", 0), "Text: lines above the table");
  visit("drop", &Reading::drop, a_list("NAME,..."), "Text: columns to leave out; * matches anything");
  visit("keep", &Reading::keep, a_list("NAME,..."), "Text: the only columns to read; * matches anything");
  visit("na", &Reading::na, a_list("TEXT,..."), "Text: more spellings of missing");
  visit("mask", &Reading::mask, some_data(), "NIfTI: the voxels to read (default: all that are not constant)");
  visit("layer", &Reading::layer, a_text("NAME"), ".h5ad: this layer instead of X");
  visit("region", &Reading::region, parsed_by("CHR:FROM-TO", &checked_region), "PLINK: only the variants there");
  visit("min_maf", &Reading::min_maf, a_number("F"), "PLINK: only variants whose rarer allele is at least so frequent");
}

template <class T>
bool is_set(const std::optional<T>& field) {
  return field.has_value();
}

bool is_set(const std::vector<std::string>& field) { return !field.empty(); }

bool is_set(const Data& field) { return is_given(field); }

/// What the table says of a field, apart from its type.
struct ReadingField {
  std::string_view name;
  std::function<bool(const Reading&)> is_given;
  std::function<void(const Reading& from, Reading& to)> copy;
};

const std::vector<ReadingField>& reading_fields() {
  static const std::vector<ReadingField> fields = [] {
    std::vector<ReadingField> all;
    for_each_reading_option([&](std::string_view name, auto field, const auto& /*kind*/, std::string_view /*help*/) {
      all.push_back({name, [field](const Reading& reading) { return is_set(reading.*field); },
                     [field](const Reading& from, Reading& to) { to.*field = from.*field; }});
    });
    return all;
  }();
  return fields;
}

}  // namespace

void add_reading_options(OptionRows<Request>& rows) {
  for_each_reading_option([&](const std::string& name, auto field, const auto& kind, const std::string& help) {
    const auto in = [field](Reading Request::*reading) {
      return [=](Request & request) -> auto& { return request.*reading.*field; };
    };
    rows.add(Step::read, name, kind, in(&Request::reading), help);
    rows.add(Step::read, "with_" + name, kind, in(&Request::with_reading), "");
  });
}

std::vector<std::string_view> given_options(const Reading& reading) {
  std::vector<std::string_view> names;
  for (const ReadingField& field : reading_fields()) {
    if (field.is_given(reading)) names.push_back(field.name);
  }
  return names;
}

Reading second_reading(const Request& request) {
  Reading reading = request.reading;
  reading.shape.reset();
  for (const ReadingField& field : reading_fields()) {
    if (field.is_given(request.with_reading)) field.copy(request.with_reading, reading);
  }
  return reading;
}

bool takes_by(const Data& data, const Reading& reading) {
  const bool of_cells = reading.by == VariablesIn::genes || reading.by == VariablesIn::cells;
  const auto* path = std::get_if<std::string>(&data);
  return of_cells == (path != nullptr && input_format(*path, reading.format).holds_cells);
}

std::vector<std::string> files_read(const Data& data, const Reading& reading) {
  const auto* path = std::get_if<std::string>(&data);
  if (path == nullptr) return {};
  const FormatHandler& format = input_format(*path, reading.format);
  std::vector<std::string> files = format.companions != nullptr ? format.companions(*path) : std::vector<std::string>{};
  files.push_back(*path == "-" ? "/dev/stdin" : *path);
  if (const auto* mask = std::get_if<std::string>(&reading.mask)) files.push_back(*mask);
  return files;
}

std::string for_second_input(std::string_view text) {
  return spell(text, [](const Remedy& remedy) {
    const bool reads = std::any_of(reading_fields().begin(), reading_fields().end(),
                                   [&](const ReadingField& field) { return field.name == remedy.option; });
    return mention((reads ? "with_" : "") + remedy.option, remedy.value);
  });
}

}  // namespace corr

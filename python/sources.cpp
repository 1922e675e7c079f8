#include "sources.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <corr/corr.hpp>
#include <string>
#include <utility>

#include "arrow_stream.hpp"
#include "columns.hpp"
#include "text.hpp"

namespace corr::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// Another source's values, with more that only Python knows of them.
class Amended : public Source {
 public:
  Amended(std::shared_ptr<const Source> source, SourceInfo info) : source_(std::move(source)), info_(std::move(info)) {}

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] std::optional<Input> view() const override { return source_->view(); }
  [[nodiscard]] Encoding encoding() const override { return source_->encoding(); }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    source_->read(rows, columns, out, stride);
  }
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override {
    source_->read_lines(rows, columns, out, stride_bytes);
  }
  void read_entries(Range rows, Range columns, const EntryConsumer& consume) const override {
    source_->read_entries(rows, columns, consume);
  }
  [[nodiscard]] std::unique_ptr<Source> member(Index index) const override {
    SourceInfo one = info_;
    one.members = 0;
    return std::make_unique<Amended>(source_->member(index), std::move(one));
  }

 private:
  std::shared_ptr<const Source> source_;
  SourceInfo info_;
};

HeldSource amended(const HeldSource& held, bool float64_array, bool variables_are_cells) {
  SourceInfo info = held.source->info();
  info.float64_array = float64_array;
  info.variables_are_cells = variables_are_cells;
  return {held.arrays, std::make_shared<Amended>(held.source, std::move(info))};
}

/// Gives the variables of a panel their places in the whole input, as if those were positions on one chromosome.
HeldSource placed(const HeldSource& held, Index first) {
  SourceInfo info = held.source->info();
  info.loci.resize(info.rows);
  for (Locus& locus : info.loci) locus.position = first++;
  return {held.arrays, std::make_shared<Amended>(held.source, std::move(info))};
}

/// `arrays` is SciPy's data, indices and indptr. The package has checked their lengths.
HeldSource sparse_source(const nb::tuple& arrays, Index rows, Index columns, bool column_major, const std::string& name,
                         nb::handle variables, nb::handle observations) {
  HeldSource held;
  const auto borrow = [&](std::size_t index) -> SparseInput::Array {
    const Input& array = held.arrays.emplace_back(arrays[index]).input();
    return {array.data, array.type};
  };
  const SparseInput matrix{.rows = rows,
                           .columns = columns,
                           .column_major = column_major,
                           .entries = static_cast<Index>(nb::len(nb::object(arrays[0]))),
                           .starts = borrow(2),
                           .indices = borrow(1),
                           .values = borrow(0)};
  std::vector<std::string> variable_names = all_from_python(variables);
  std::vector<std::string> observation_names = all_from_python(observations);
  {
    const nb::gil_scoped_release released;
    held.source = named_sparse(matrix, name, std::move(variable_names), std::move(observation_names));
  }
  return held;
}

HeldSource array_source(nb::handle exported, const std::string& name, nb::handle variables, nb::handle observations) {
  const BorrowedArray array(exported);
  return {{array}, named_array(array.input(), name, all_from_python(variables), all_from_python(observations))};
}

HeldSource table_source(const nb::list& columns, bool by_rows, const std::string& name, nb::handle variables,
                        nb::handle observations) {
  std::vector<Column> all;
  for (const nb::handle column : columns) all.push_back(nb::cast<const Column&>(column));
  return {{},
          source_of_columns(std::move(all), {.name = name,
                                             .column_major = by_rows,
                                             .variable_names = all_from_python(variables),
                                             .observation_names = all_from_python(observations)})};
}

Column array_column(nb::handle values, nb::handle mask) {
  const auto arrays = std::make_shared<const std::pair<BorrowedArray, BorrowedArray>>(values, mask);
  Column column;
  column.append({.values = arrays->first.input(), .mask = arrays->second.input()}, arrays);
  return column;
}

nb::list arrow_fields(const nb::capsule& stream) {
  nb::list fields;
  for (ArrowField& field : read_arrow_stream(stream.data("arrow_array_stream"))) {
    fields.append(
        nb::make_tuple(to_python(field.name), field.holds, field.column ? nb::cast(*field.column) : nb::none()));
  }
  return fields;
}

/// The caller has made `out`, with the source's type and these rows.
void read_rows(const HeldSource& held, Index begin, Index end, nb::handle out) {
  const BorrowedArray array(out);
  const Index columns = held.source->info().columns;
  const nb::gil_scoped_release released;
  held.source->read({begin, end}, {0, columns}, const_cast<void*>(array.input().data), columns);
}

}  // namespace

void bind_sources(nb::module_& module) {
  nb::class_<SourceInfo>(module, "SourceInfo")
      .def_ro("rows", &SourceInfo::rows)
      .def_ro("columns", &SourceInfo::columns)
      .def_ro("members", &SourceInfo::members)
      .def_ro("float64_array", &SourceInfo::float64_array)
      .def_prop_ro("name", [](const SourceInfo& info) { return message_to_python(info.name); })
      .def_prop_ro("type", [](const SourceInfo& info) { return to_python(name_of(info.type)); })
      .def_prop_ro("variable_names", [](const SourceInfo& info) { return all_to_python(info.variable_names); })
      .def_prop_ro("observation_names", [](const SourceInfo& info) { return all_to_python(info.observation_names); })
      .def_prop_ro("variable_indices", [](const SourceInfo& info) {
        const std::vector<Index>& indices = info.variable_indices;
        return nb::bytes(indices.data(), indices.size() * sizeof(Index));
      });
  nb::class_<HeldSource>(module, "Source")
      .def_prop_ro("info", [](const HeldSource& held) -> const SourceInfo& { return held.source->info(); })
      .def("amended", amended, "float64_array"_a, "variables_are_cells"_a)
      .def("placed", placed)
      .def("read_rows", read_rows)
      .def("check_unchanged", [](const HeldSource& held) { held.source->check_unchanged(); });
  nb::class_<Column>(module, "Column").def("__len__", &Column::size);

  module.def("array_source", array_source);
  module.def("sparse_source", sparse_source);
  module.def("table_source", table_source);
  module.def("array_column", array_column, "values"_a, "mask"_a.none() = nb::none());
  module.def("arrow_fields", arrow_fields);
}

}  // namespace corr::python

#include <fmt/core.h>
#include <nifti/nifti1.h>

#include <algorithm>
#include <corr/names.hpp>
#include <cstring>
#include <limits>

#include "files/paths.hpp"
#include "formats/array/array_formats.hpp"
#include "formats/brain/brain_formats.hpp"
#include "formats/brain/cifti_xml.hpp"
#include "formats/text/text_format.hpp"

namespace corr {
namespace {

struct CiftiKind {
  std::string_view extension;
  bool parcels;
  /// Whether a row has the variable's value in each map, not its correlations.
  bool holds_maps;
  int intent_code;
  std::string_view intent_name;
};

constexpr std::array<CiftiKind, 4> cifti_kinds{{{".dconn.nii", false, false, 3001, "ConnDense"},
                                                {".pconn.nii", true, false, 3003, "ConnParcels"},
                                                {".dscalar.nii", false, true, 3006, "ConnDenseScalar"},
                                                {".pscalar.nii", true, true, 3008, "ConnParcelScalr"}}};

/// Null for a NIfTI image.
const CiftiKind* cifti_kind_of(const std::string& path) {
  for (const CiftiKind& kind : cifti_kinds) {
    if (has_extension(path, kind.extension)) return &kind;
    if (has_extension(path, std::string(kind.extension) + ".gz")) {
      throw UsageError(fmt::format("{}: Workbench opens no gzipped CIFTI; leave .gz out of its name", path));
    }
  }
  if (!has_extension(path, "tseries.nii") && !has_extension(path, "tseries.nii.gz")) return nullptr;
  throw UsageError(
      fmt::format("{}: a result is no series; write .dconn.nii or .dscalar.nii, or their kin for parcels", path));
}

/// What suits the input, for the advice of an error.
std::string fitting_outputs(const SourceInfo& info) {
  const auto* map = geometry_of<BrainMap>(info);
  if (map == nullptr) return info.geometry != nullptr ? "maps as .nii or .nii.gz, or a matrix as .npy" : ".npy or .tsv";
  return map->parcels ? "a matrix as .pconn.nii, or maps as .pscalar.nii"
                      : "a matrix as .dconn.nii, or maps as .dscalar.nii";
}

/// Throws unless the source lies on what the file needs: the kind's brain models or parcels, or else a grid.
void check_geometry(const std::string& path, const CiftiKind* kind, const SourceInfo& info) {
  const auto* map = geometry_of<BrainMap>(info);
  if (kind != nullptr ? map != nullptr && map->parcels == kind->parcels : geometry_of<VoxelGrid>(info) != nullptr)
    return;
  throw UsageError(fmt::format("{}: this needs {}, which {} does not have; write {}", path,
                               kind == nullptr ? "the grid of a NIfTI image"
                               : kind->parcels ? "CIFTI's parcels"
                                               : "CIFTI's brain models",
                               info.name, fitting_outputs(info)));
}

std::string cifti_header(const CiftiKind& kind, const std::array<CiftiAxis, 2>& axes, const ArrayLayout& layout) {
  NiftiHeader header{.version = 2};
  nifti_2_header& fields = header.fields;
  const std::array<Index, 8> dimensions{6, 1, 1, 1, 1, layout.columns, layout.rows, 1};
  std::copy(dimensions.begin(), dimensions.end(), fields.dim);
  std::fill_n(fields.pixdim, 8, 1);
  fields.intent_code = kind.intent_code;
  kind.intent_name.copy(fields.intent_name, sizeof fields.intent_name - 1);
  return header.bytes_for(layout.type, make_cifti_xml(axes));
}

/// The matrix goes out band by band, as in any array file. It has only the variables that the filters left.
ArrayFormat connectome_format(const std::string& path, const CiftiKind& kind, Quantity quantity, const Job& job) {
  const auto axis_of = [&](const SourceInfo& info) {
    check_geometry(path, &kind, info);
    return CiftiAxis{geometry_of<BrainMap>(info), info.variable_indices};
  };
  const CiftiAxis rows = axis_of(job.left->info());
  ArrayFormat format = bin_format(job, quantity, false);
  format.header = cifti_header(kind, {axis_of(job.right->info()), rows}, format.layout);
  format.layout.offset = std::ssize(format.header);
  return format;
}

/// Which way a result is a set of maps.
struct Maps {
  /// The input whose grid or models they lie on.
  const SourceInfo& brain;
  /// Whether each is a row of the result, not a column.
  bool are_rows;
  std::vector<std::string> names;

  [[nodiscard]] Index count() const { return std::ssize(names); }
  /// Where the variable lay when the input was opened.
  [[nodiscard]] Index place_of(Index variable) const {
    return brain.variable_indices.empty() ? variable : brain.variable_indices[variable];
  }
};

std::vector<std::string> map_names(const SourceInfo& info) {
  std::vector<std::string> names = info.variable_names;
  for (Index row = std::ssize(names); row < info.rows; ++row) {
    names.push_back(std::to_string(info.variable_indices.empty() ? row : info.variable_indices[row]));
  }
  return names;
}

/// Holds the values until the end, because an image has one whole map after the other, and a result comes in bands.
class MapOutput : public Output, BandSink {
 public:
  /// No quantity stands for a summary.
  MapOutput(const std::string& path, const CiftiKind* kind, std::optional<Quantity> quantity)
      : Output(path), kind_(kind), quantity_(quantity) {}

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& resources) const override {
    const Maps maps = maps_of(job);
    const auto bytes =
        static_cast<double>(std::ssize(header(maps)) + maps.count() * places(maps) * Index{sizeof(float)});
    const TextOptions options = text_options(path(), resources);
    return {options.buffer_bytes + maps.count() * maps.brain.rows * Index{sizeof(float)},
            options.gzip ? FileSize{0, bytes / 4} : FileSize{bytes, bytes}};
  }

  void connect(const Job& job, const WriterResources& resources, Sinks& sinks) override {
    maps_.emplace(maps_of(job));
    values_ = {maps_->count(), maps_->brain.rows};
    stream_.emplace(file(), text_options(path(), resources), gzip::Content::phrases, resources.pool);
    sinks.bands.push_back(this);
  }

  void finish(const Job& /*job*/) override {
    stream_->write(header(*maps_));
    const auto cut = [](Range cells, Index bytes) {
      const Index count = std::clamp<Index>(bytes / Index{sizeof(float)}, 1, cells.size());
      return TextStream::Cut{count, count * Index{sizeof(float)}};
    };
    stream_->write(maps_->count() * places(*maps_), cut, [this](Range cells, char* out) {
      std::memset(out, 0, cells.size() * sizeof(float));
      kind_ != nullptr ? put_by_place(cells, out) : put_by_map(cells, out);
      return out + cells.size() * sizeof(float);
    });
    stream_->finish();
  }

 private:
  [[nodiscard]] Maps maps_of(const Job& job) const {
    const SourceInfo& rows = job.left->info();
    const SourceInfo& columns = job.right->info();
    const bool are_rows = quantity_ && (!job.own_columns.empty() || (!rows.geometry && columns.geometry));
    Maps maps{are_rows ? columns : rows, are_rows, {}};
    check_geometry(path(), kind_, maps.brain);
    if (quantity_ && job.symmetric) {
      throw UsageError(fmt::format("{}: this holds maps, not a matrix; give {}, {} or {}, or write {}", path(),
                                   mention("with"), mention("query"), mention("summary"),
                                   kind_ == nullptr ? ".npy"
                                   : kind_->parcels ? ".pconn.nii"
                                                    : ".dconn.nii"));
    }
    if (quantity_) maps.names = map_names(are_rows ? rows : columns);
    for (const Summary summary : job.selection.summary) maps.names.emplace_back(name_of(summary));
    return maps;
  }

  /// The length of a map in the file, with all that the mask and the filters left out.
  [[nodiscard]] static Index places(const Maps& maps) {
    const auto* grid = geometry_of<VoxelGrid>(maps.brain);
    if (grid == nullptr) return geometry_of<BrainMap>(maps.brain)->length;
    const auto [i, j, k] = grid->header.grid();
    return i * j * k;
  }

  [[nodiscard]] std::string header(const Maps& maps) const {
    if (kind_ != nullptr) {
      return cifti_header(*kind_, {CiftiAxis{.map_names = maps.names}, CiftiAxis{geometry_of<BrainMap>(maps.brain)}},
                          {ElementType::f32, places(maps), maps.count()});
    }
    NiftiHeader header = geometry_of<VoxelGrid>(maps.brain)->header;
    if (maps.count() > std::numeric_limits<std::int16_t>::max()) header.version = 2;
    nifti_2_header& fields = header.fields;
    fields.dim[0] = maps.count() == 1 ? 3 : 4;
    std::fill_n(fields.dim + 4, 4, 1);
    std::fill_n(fields.pixdim + 4, 4, 1);
    fields.dim[4] = maps.count();
    // Workbench warns of a fourth axis that has no unit of time.
    fields.xyzt_units = XYZT_TO_SPACE(fields.xyzt_units) | NIFTI_UNITS_SEC;
    fields.intent_code = 0;
    return header.bytes_for(ElementType::f32);
  }

  void write(const Block& band) override {
    const MatrixView<float> result = maps_->are_rows ? values_.view() : values_.view().transposed();
    const auto keep = [&](auto values) {
      for (Index i = 0; i < band.rows.size(); ++i) {
        for (Index j = 0; j < result.columns; ++j) result(band.rows.begin + i, j) = static_cast<float>(values(i, j));
      }
    };
    quantity_ == Quantity::n ? keep(band.n) : quantity_ == Quantity::p ? keep(band.p) : std::visit(keep, band.r);
  }

  /// The first variable for which `cell_of` gives `cell` or a later one.
  template <class CellOf>
  [[nodiscard]] Index first_variable_from(Index cell, CellOf cell_of) const {
    Range open{0, maps_->brain.rows};
    while (!open.empty()) {
      const Index middle = open.begin + open.size() / 2;
      open = cell_of(middle) < cell ? Range{middle + 1, open.end} : Range{open.begin, middle};
    }
    return open.begin;
  }

  /// Stores the values of one map that fall within the file's `cells`, which `out` holds.
  template <class CellOf>
  void put_map(Index map, Range cells, char* out, CellOf cell_of) const {
    for (Index variable = first_variable_from(cells.begin, cell_of); variable < maps_->brain.rows; ++variable) {
      const Index cell = cell_of(variable);
      if (cell >= cells.end) return;
      std::memcpy(out + (cell - cells.begin) * sizeof(float), &values_(map, variable), sizeof(float));
    }
  }

  /// NIfTI has one volume after the other.
  void put_by_map(Range cells, char* out) const {
    const std::vector<Index>& voxels = geometry_of<VoxelGrid>(maps_->brain)->voxels;
    const Index volume = places(*maps_);
    for (Index map = cells.begin / volume; map * volume < cells.end; ++map) {
      put_map(map, cells, out, [&](Index variable) { return map * volume + voxels[maps_->place_of(variable)]; });
    }
  }

  /// CIFTI has all maps of one grayordinate together.
  void put_by_place(Range cells, char* out) const {
    for (Index map = 0; map < maps_->count(); ++map) {
      put_map(map, cells, out, [&](Index variable) { return maps_->place_of(variable) * maps_->count() + map; });
    }
  }

  const CiftiKind* kind_;
  std::optional<Quantity> quantity_;
  std::optional<Maps> maps_;
  /// Maps x variables.
  Matrix<float> values_;
  std::optional<TextStream> stream_;
};

}  // namespace

std::unique_ptr<Output> create_image(const MatrixFile& matrix) {
  const CiftiKind* kind = cifti_kind_of(matrix.path);
  if (kind == nullptr || kind->holds_maps) return std::make_unique<MapOutput>(matrix.path, kind, matrix.quantity);
  return create_array_output(matrix.path, [path = matrix.path, kind, quantity = matrix.quantity](const Job& job) {
    return connectome_format(path, *kind, quantity, job);
  });
}

std::unique_ptr<Output> create_summary_image(const std::string& path) {
  const CiftiKind* kind = cifti_kind_of(path);
  if (kind == nullptr || kind->holds_maps) return std::make_unique<MapOutput>(path, kind, std::nullopt);
  throw UsageError(fmt::format("{}: this holds a matrix, and {} gives maps; write {}", path, mention("summary"),
                               kind->parcels ? ".pscalar.nii" : ".dscalar.nii"));
}

}  // namespace corr

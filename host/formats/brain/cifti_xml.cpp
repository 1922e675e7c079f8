#include "formats/brain/cifti_xml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <corr/error.hpp>
#include <pugixml.hpp>

#include "formats/reading/text_lines.hpp"

namespace corr {
namespace {

constexpr std::string_view xml_space = " \t\r\n";
constexpr std::string_view brain_models_type = "CIFTI_INDEX_TYPE_BRAIN_MODELS";
constexpr std::string_view parcels_type = "CIFTI_INDEX_TYPE_PARCELS";

std::string_view type_of(pugi::xml_node map) { return map.attribute("IndicesMapToDataType").value(); }
bool is_brain(pugi::xml_node map) { return type_of(map) == brain_models_type || type_of(map) == parcels_type; }

std::string text_of(pugi::xml_node node) {
  struct Writer : pugi::xml_writer {
    std::string text;
    void write(const void* data, std::size_t size) override { text.append(static_cast<const char*>(data), size); }
  } writer;
  node.print(writer, "", pugi::format_raw, pugi::encoding_utf8);
  return std::move(writer.text);
}

/// The vertices of a surface or the voxels of a structure.
struct BrainModel {
  pugi::xml_node element;
  pugi::xml_node list;
  /// -1 if the attribute is no number.
  Index offset;
  Index count;
  /// One for a vertex, and three for a voxel.
  Index numbers_each;
};

/// What each of a model's numbers stays below: the size of its surface or its volume. -1 where the XML has none.
std::array<Index, 3> extent_of(const BrainModel& model) {
  std::vector<std::string_view> lengths;
  const pugi::xml_node volume = model.element.parent().child("Volume");
  split_words(model.numbers_each == 1 ? model.element.attribute("SurfaceNumberOfVertices").value()
                                      : volume.attribute("VolumeDimensions").value(),
              ", ", lengths);
  lengths.resize(3);
  std::array<Index, 3> extent{};
  std::ranges::transform(lengths, extent.begin(), [](auto length) { return whole_number(length).value_or(-1); });
  return extent;
}

/// In the order of their rows.
std::vector<BrainModel> brain_models_of(pugi::xml_node map) {
  std::vector<BrainModel> models;
  for (const pugi::xml_node element : map.children("BrainModel")) {
    const auto number = [&](const char* name) { return whole_number(element.attribute(name).value()).value_or(-1); };
    const bool is_surface = std::string_view(element.attribute("ModelType").value()) == "CIFTI_MODEL_TYPE_SURFACE";
    models.push_back({element, element.child(is_surface ? "VertexIndices" : "VoxelIndicesIJK"), number("IndexOffset"),
                      number("IndexCount"), is_surface ? 1 : 3});
  }
  std::stable_sort(models.begin(), models.end(), [](const auto& a, const auto& b) { return a.offset < b.offset; });
  return models;
}

class CiftiParser {
 public:
  CiftiParser(const std::string& file, Allowance& allowance) : file_(file), allowance_(allowance) {}

  CiftiAxes parse(std::string_view xml, std::array<Index, 2> lengths) {
    xml = xml.substr(0, xml.find_last_not_of('\0') + 1);
    allowance_.require(4 * static_cast<double>(xml.size()));
    pugi::xml_document document;
    const pugi::xml_parse_result result = document.load_buffer(xml.data(), xml.size());
    if (!result) refuse(fmt::format("is damaged at byte {} ({})", result.offset, result.description()));
    const pugi::xml_node root = document.child("CIFTI");
    if (root.attribute("Version").as_int() == 1) {
      throw InputError(fmt::format(
          "{}: it is CIFTI-1; convert it with: wb_command -file-convert -cifti-version-convert IN 2 OUT", file_));
    }
    const std::array maps{map_of(root, "0"), map_of(root, "1")};
    CiftiAxes axes{.brain_dimension = is_brain(maps[1]) ? 1 : 0};
    const pugi::xml_node brain = maps.at(axes.brain_dimension);
    if (!is_brain(brain)) refuse("has neither brain models nor parcels");
    axes.map = {type_of(brain) == parcels_type, lengths.at(axes.brain_dimension), text_of(brain)};
    allowance_.take(static_cast<double>(axes.map.xml.size()));
    axes.variable_names = names_along(brain, lengths.at(axes.brain_dimension));
    axes.observation_names = names_along(maps.at(1 - axes.brain_dimension), lengths.at(1 - axes.brain_dimension));
    return axes;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: its CIFTI XML {}; copy or save the file again", file_, cause));
  }

  [[nodiscard]] pugi::xml_node map_of(pugi::xml_node root, std::string_view dimension) const {
    std::vector<std::string_view> dimensions;
    for (const pugi::xml_node map : root.child("Matrix").children("MatrixIndicesMap")) {
      split_words(map.attribute("AppliesToMatrixDimension").value(), ", ", dimensions);
      if (std::find(dimensions.begin(), dimensions.end(), dimension) != dimensions.end()) return map;
    }
    refuse(fmt::format("does not describe dimension {}", dimension));
  }

  std::vector<std::string> names_along(pugi::xml_node map, Index length) {
    std::vector<std::string> names;
    for (const BrainModel& model : brain_models_of(map)) add_grayordinates(model, names);
    for (const pugi::xml_node parcel : map.children("Parcel"))
      allowance_.add_name(names, parcel.attribute("Name").value());
    for (const pugi::xml_node named : map.children("NamedMap"))
      allowance_.add_name(names, named.child("MapName").text().get());
    const bool is_series = type_of(map) == "CIFTI_INDEX_TYPE_SERIES";
    const Index described = is_series ? map.attribute("NumberOfSeriesPoints").as_llong() : std::ssize(names);
    if (described != length)
      refuse(fmt::format("describes {} where the header has {}", counted(described, "element"), length));
    const bool is_pure = type_of(map) == parcels_type ? !map.child("BrainModel") : !map.child("Parcel");
    if (is_brain(map) && (!is_pure || map.child("NamedMap"))) refuse("mixes brain models, parcels and maps");
    // Workbench leaves most maps without a name, or calls them all alike.
    const bool all_alike = std::adjacent_find(names.begin(), names.end(), std::not_equal_to<>()) == names.end();
    if (is_series || (!is_brain(map) && all_alike)) names.clear();
    return names;
  }

  void add_grayordinates(const BrainModel& model, std::vector<std::string>& names) {
    constexpr std::string_view prefix = "CIFTI_STRUCTURE_";
    constexpr std::size_t longest_structure = 128;
    std::string_view structure = model.element.attribute("BrainStructure").value();
    if (structure.starts_with(prefix)) structure.remove_prefix(prefix.size());
    std::vector<std::string_view> numbers;
    split_words(model.list.text().get(), xml_space, numbers);
    const Index listed = std::ssize(numbers) / model.numbers_each;
    if (model.offset != std::ssize(names) || model.count != listed || numbers.size() % model.numbers_each != 0 ||
        structure.size() > longest_structure) {
      refuse(fmt::format("gives {} {} from {} on, but lists {} from {} on", quoted_excerpt(structure),
                         counted(model.count, "place"), model.offset, listed, names.size()));
    }
    const std::array<Index, 3> extent = extent_of(model);
    for (Index place = 0; place < listed; ++place) {
      std::string name(structure);
      for (Index axis = 0; axis < model.numbers_each; ++axis) {
        const std::string_view number = numbers[place * model.numbers_each + axis];
        if (!Range{0, extent.at(axis)}.contains(whole_number(number).value_or(-1))) {
          refuse(fmt::format("gives {} the index {}, which its surface or volume does not have",
                             quoted_excerpt(structure), quoted_excerpt(number)));
        }
        name.append("_").append(number);
      }
      allowance_.add_name(names, std::move(name));
    }
  }

  const std::string& file_;
  Allowance& allowance_;
};

void keep_grayordinates(pugi::xml_node map, std::span<const Index> kept) {
  auto next = kept.begin();
  std::vector<std::string_view> numbers;
  for (const BrainModel& model : brain_models_of(map)) {
    split_words(model.list.text().get(), xml_space, numbers);
    const auto first = next;
    std::string list;
    for (; next != kept.end() && *next < model.offset + model.count; ++next) {
      for (const auto number :
           std::span(numbers).subspan((*next - model.offset) * model.numbers_each, model.numbers_each)) {
        list.append(number).append(" ");
      }
    }
    model.element.attribute("IndexOffset").set_value(first - kept.begin());
    model.element.attribute("IndexCount").set_value(next - first);
    model.list.text().set(list.c_str());
    if (next == first) map.remove_child(model.element);
  }
}

void keep_parcels(pugi::xml_node map, std::span<const Index> kept) {
  const auto children = map.children("Parcel");
  const std::vector<pugi::xml_node> parcels(children.begin(), children.end());
  for (Index index = 0; index < std::ssize(parcels); ++index) {
    if (!std::binary_search(kept.begin(), kept.end(), index)) map.remove_child(parcels[index]);
  }
}

/// Even escaped, XML has no way to hold a control character or a byte that is not UTF-8.
std::string fit_for_xml(std::string_view name) {
  std::u32string characters = boost::locale::conv::utf_to_utf<char32_t>(printable(name));
  std::erase_if(characters, [](char32_t character) { return character == 0xfffe || character == 0xffff; });
  return boost::locale::conv::utf_to_utf<char>(characters);
}

void append_axis(pugi::xml_node matrix, const CiftiAxis& axis, const char* dimensions) {
  if (axis.brain != nullptr) {
    matrix.append_buffer(axis.brain->xml.data(), axis.brain->xml.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!axis.kept.empty()) (axis.brain->parcels ? keep_parcels : keep_grayordinates)(matrix.last_child(), axis.kept);
  } else {
    pugi::xml_node map = matrix.append_child("MatrixIndicesMap");
    map.append_attribute("AppliesToMatrixDimension");
    map.append_attribute("IndicesMapToDataType").set_value("CIFTI_INDEX_TYPE_SCALARS");
    for (const std::string& name : axis.map_names) {
      map.append_child("NamedMap").append_child("MapName").text().set(fit_for_xml(name).c_str());
    }
  }
  matrix.last_child().attribute("AppliesToMatrixDimension").set_value(dimensions);
}

}  // namespace

CiftiAxes parse_cifti_xml(std::string_view xml, std::array<Index, 2> lengths, const std::string& file,
                          Allowance& allowance) {
  return CiftiParser(file, allowance).parse(xml, lengths);
}

std::string make_cifti_xml(const std::array<CiftiAxis, 2>& axes) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("CIFTI");
  root.append_attribute("Version").set_value("2");
  const pugi::xml_node matrix = root.append_child("Matrix");
  const auto& [along, down] = axes;
  if (along.brain == down.brain &&
      std::equal(along.kept.begin(), along.kept.end(), down.kept.begin(), down.kept.end())) {
    append_axis(matrix, along, "0,1");
  } else {
    append_axis(matrix, along, "0");
    append_axis(matrix, down, "1");
  }
  return R"(<?xml version="1.0" encoding="UTF-8"?>)" + text_of(root);
}

}  // namespace corr

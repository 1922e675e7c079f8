#include <cstdint>

#include "formats/brain/brain_formats.hpp"
#include "formats/brain/cifti_xml.hpp"
#include "opening.hpp"

namespace corr::fuzz {
namespace {

void read_image(std::string_view bytes) {
  const std::string path = file_with("image.nii", bytes);
  const std::unique_ptr<Source> source = open_or_refuse(open_nifti, path, {});
  if (source == nullptr) {
    // It may still do as the mask of an image that has the same header, and two volumes.
    try {
      NiftiHeader header = NiftiHeader::parse(bytes.substr(0, NiftiHeader::longest), path);
      header.fields.dim[0] = 4;
      header.fields.dim[4] = 2;
      const std::string image = file_with("masked.nii", header.bytes_for(ElementType::u8) + std::string(bytes));
      if (const auto masked = open_or_refuse(open_nifti, image, {.mask = path})) read_corners(*masked);
    } catch (const InputError&) {
    }
    return;
  }
  read_corners(*source);
  if (const auto* grid = geometry_of<VoxelGrid>(source->info())) {
    require(NiftiHeader::parse(grid->header.bytes_for(ElementType::f32), path).grid() == grid->header.grid(),
            "a map has its input's grid");
  }
}

/// Within a file, nearly every change to the XML's length only spoils the header. So it is also fuzzed by itself, with
/// the lengths of the two dimensions in its last two bytes.
void read_xml(std::string_view bytes) {
  const std::string file = "x.dtseries.nii";
  const std::array<Index, 2> lengths{1 + (bytes.end()[-2] & 15), 1 + (bytes.back() & 15)};
  Allowance allowance(file, mib);
  CiftiAxes axes;
  try {
    axes = parse_cifti_xml(bytes.substr(0, bytes.size() - 2), lengths, file, allowance);
  } catch (const Error& error) {
    return require_one_line(error.what());
  }
  require(std::ssize(axes.variable_names) == axes.map.length, "a name for each variable");

  std::vector<Index> kept;
  for (Index variable = 0; variable < axes.map.length; variable += 2) kept.push_back(variable);
  const std::vector<std::string> maps{axes.variable_names.front(), std::string(bytes.substr(bytes.size() / 2))};
  const std::string written = make_cifti_xml({CiftiAxis{.map_names = maps}, CiftiAxis{&axes.map, kept}});
  const CiftiAxes again = parse_cifti_xml(written, {2, std::ssize(kept)}, file, allowance);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    require(again.variable_names[i] == axes.variable_names[kept[i]], "the variables that are kept read back");
  }
}

}  // namespace
}  // namespace corr::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  size > 2 && bytes.front() == '<' ? corr::fuzz::read_xml(bytes) : corr::fuzz::read_image(bytes);
  return 0;
}

#include <fmt/core.h>

#include "files/paths.hpp"
#include "formats/array/array_file.hpp"
#include "formats/brain/brain_formats.hpp"
#include "formats/brain/cifti_xml.hpp"
#include "formats/brain/nifti_source.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

std::unique_ptr<Source> open_grayordinates(ImageFile image, const Opening& opening) {
  const NiftiHeader header = image.header();
  // CIFTI-1 kept its two dimensions in the same fields.
  const std::array<Index, 2> lengths{header.fields.dim[5], header.fields.dim[6]};
  Allowance allowance(opening.path, opening.host_memory);
  CiftiAxes axes = parse_cifti_xml(image.cifti_xml(), lengths, opening.path, allowance);
  if (lengths[0] * lengths[1] != image.values()) {
    throw InputError(fmt::format("{}: it has more than two dimensions; save one matrix of it", opening.path));
  }
  ArrayLayout layout{header.type(), lengths[1], lengths[0], header.fields.vox_offset, false, header.byte_swapped};
  if (axes.brain_dimension == 0) layout = layout.transposed();

  SourceInfo info = image.describe();
  std::unique_ptr<Source> values;
  if (image.is_gzipped()) {
    allowance.take(layout.bytes());
    Matrix<std::byte> bytes(image.values(), bytes_of(layout.type));
    image.read(bytes.data(), image.values());
    image.finish();
    values = held_array(std::move(bytes), layout);
  } else {
    values = std::make_unique<ArrayFile>(std::move(image).release(), layout);
  }
  info.variable_names = std::move(axes.variable_names);
  info.observation_names = std::move(axes.observation_names);
  info.geometry = std::make_shared<Geometry>(Geometry{std::move(axes.map)});
  info.held_bytes = allowance.held();
  return described(std::move(values), std::move(info), header.scaling());
}

}  // namespace

std::unique_ptr<Source> open_nifti(const Opening& opening) {
  ImageFile image(opening.path);
  const auto timer = opening.timeline.measure(Phase::read, image.is_gzipped() ? file_bytes(opening.path) : 0);
  if (image.cifti_xml().empty()) return open_voxels(std::move(image), opening);
  if (is_given(opening.reading.mask)) {
    throw UsageError(fmt::format("{}: it is CIFTI, which has no grid; leave out {}", opening.path, mention("mask")));
  }
  return open_grayordinates(std::move(image), opening);
}

std::unique_ptr<Source> open_cifti(const Opening& opening) {
  ImageFile image(opening.path);
  const auto timer = opening.timeline.measure(Phase::read, image.is_gzipped() ? file_bytes(opening.path) : 0);
  if (!image.cifti_xml().empty()) return open_grayordinates(std::move(image), opening);
  throw InputError(fmt::format("{}: it has no CIFTI extension; if it is a plain image, give {}", opening.path,
                               mention("format", "nifti")));
}

}  // namespace corr

#include "formats/brain/nifti_header.hpp"

#include <fmt/core.h>
#include <nifti/nifti1.h>

#include <cmath>
#include <corr/error.hpp>
#include <cstring>

#include "source/memory_source.hpp"

namespace corr {
namespace {

struct Datatype {
  int code;
  ElementType type;
};

constexpr std::array<Datatype, 10> datatypes{{{DT_UINT8, ElementType::u8},
                                              {DT_INT8, ElementType::i8},
                                              {DT_UINT16, ElementType::u16},
                                              {DT_INT16, ElementType::i16},
                                              {DT_UINT32, ElementType::u32},
                                              {DT_INT32, ElementType::i32},
                                              {DT_UINT64, ElementType::u64},
                                              {DT_INT64, ElementType::i64},
                                              {DT_FLOAT32, ElementType::f32},
                                              {DT_FLOAT64, ElementType::f64}}};

const Datatype* datatype_of(int code) {
  return std::find_if(datatypes.begin(), datatypes.end(), [&](const Datatype& row) { return row.code == code; });
}

constexpr std::string_view magic_1{"n+1\0", 4};
constexpr std::string_view magic_2{"n+2\0\r\n\032\n", 8};

/// The two versions have the same fields, in other places and widths.
template <class From, class To>
void copy_fields(const From& from, To& to, bool swap) {
  const auto copy = [swap]<class Place>(auto value, Place& place) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): version 1 keeps its units in a char, whose top bit is unused.
    place = static_cast<Place>(swap ? with_bytes_reversed(value) : value);
  };
  for (int axis = 0; axis < 8; ++axis) {
    copy(from.dim[axis], to.dim[axis]);
    copy(from.pixdim[axis], to.pixdim[axis]);
  }
  for (int column = 0; column < 4; ++column) {
    copy(from.srow_x[column], to.srow_x[column]);
    copy(from.srow_y[column], to.srow_y[column]);
    copy(from.srow_z[column], to.srow_z[column]);
  }
  copy(from.datatype, to.datatype);
  copy(from.scl_slope, to.scl_slope);
  copy(from.scl_inter, to.scl_inter);
  copy(from.xyzt_units, to.xyzt_units);
  copy(from.intent_code, to.intent_code);
  copy(from.qform_code, to.qform_code);
  copy(from.sform_code, to.sform_code);
  copy(from.quatern_b, to.quatern_b);
  copy(from.quatern_c, to.quatern_c);
  copy(from.quatern_d, to.quatern_d);
  copy(from.qoffset_x, to.qoffset_x);
  copy(from.qoffset_y, to.qoffset_y);
  copy(from.qoffset_z, to.qoffset_z);
}

[[noreturn]] void refuse_header(const std::string& file, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", file, cause));
}

template <class Stored>
void parse_as(std::string_view start, std::string_view magic, const std::string& file, NiftiHeader& header) {
  alignas(Index) Stored stored{};
  if (start.size() < sizeof stored) refuse_header(file, "it ends within its header; copy or save it again");
  std::memcpy(&stored, start.data(), sizeof stored);
  if (!std::string_view(stored.magic, magic.size()).starts_with(magic.substr(0, 4))) {
    refuse_header(file, "it is not NIfTI in one file; if it is a pair of .hdr and .img, save it as .nii");
  }
  copy_fields(stored, header.fields, header.byte_swapped);
  const auto offset =
      static_cast<double>(header.byte_swapped ? with_bytes_reversed(stored.vox_offset) : stored.vox_offset);
  const auto least = static_cast<double>(header.size() + NiftiHeader::extender_bytes);
  // Some writers leave it 0.
  if (offset != 0 && !(offset >= least && offset <= 0x1p40)) {
    refuse_header(file, fmt::format("its values cannot start at byte {}; copy or save it again", offset));
  }
  header.fields.vox_offset = static_cast<Index>(std::max(offset, least));
}

void check_fields(nifti_2_header& fields, const std::string& file) {
  const Index dimensions = fields.dim[0];
  if (dimensions < 1 || dimensions > 7) {
    refuse_header(file, fmt::format("its header has {} dimensions, not 1 to 7; copy or save it again", dimensions));
  }
  for (int axis = 1; axis < 8; ++axis) {
    if (axis > dimensions) fields.dim[axis] = 1;
    if (fields.dim[axis] >= 1) continue;
    refuse_header(file,
                  fmt::format("dimension {} has the length {}; copy or save it again", axis, Index{fields.dim[axis]}));
  }
  if (datatype_of(fields.datatype) == datatypes.end()) {
    refuse_header(file, fmt::format("its data type {} is no integer or float of 8 to 64 bits, but perhaps complex or "
                                    "RGB; save it as float32",
                                    int{fields.datatype}));
  }
}

template <class Stored>
std::string header_as(const nifti_2_header& fields, std::string_view magic, ElementType type, Index offset) {
  alignas(Index) Stored stored{};
  copy_fields(fields, stored, false);
  stored.sizeof_hdr = sizeof stored;
  magic.copy(stored.magic, magic.size());
  std::memcpy(stored.intent_name, fields.intent_name, sizeof stored.intent_name);
  stored.datatype =
      std::find_if(datatypes.begin(), datatypes.end(), [&](const Datatype& row) { return row.type == type; })->code;
  stored.bitpix = 8 * bytes_of(type);
  stored.scl_slope = 1;
  stored.scl_inter = 0;
  stored.vox_offset = offset;
  return {reinterpret_cast<const char*>(&stored), sizeof stored};
}

/// The rotation is a unit quaternion without its first part, and pixdim[0] may mirror the third axis.
std::array<double, 12> affine_of_quaternion(const nifti_2_header& h) {
  const double b = h.quatern_b;
  const double c = h.quatern_c;
  const double d = h.quatern_d;
  const double a = std::sqrt(std::max(0.0, 1 - b * b - c * c - d * d));
  const double x = h.pixdim[1];
  const double y = h.pixdim[2];
  const double z = h.pixdim[0] < 0 ? -h.pixdim[3] : h.pixdim[3];
  // clang-format off
  return {(a * a + b * b - c * c - d * d) * x, 2 * (b * c - a * d) * y, 2 * (b * d + a * c) * z, h.qoffset_x,
          2 * (b * c + a * d) * x, (a * a + c * c - b * b - d * d) * y, 2 * (c * d - a * b) * z, h.qoffset_y,
          2 * (b * d - a * c) * x, 2 * (c * d + a * b) * y, (a * a + d * d - b * b - c * c) * z, h.qoffset_z};
  // clang-format on
}

}  // namespace

NiftiHeader NiftiHeader::parse(std::string_view start, const std::string& file) {
  if (start.empty()) refuse_header(file, "the file is empty; copy or save it again");
  std::int32_t size = 0;
  start.copy(reinterpret_cast<char*>(&size), sizeof size);
  NiftiHeader header;
  header.byte_swapped = size != sizeof(nifti_1_header) && size != sizeof(nifti_2_header);
  if (header.byte_swapped) size = with_bytes_reversed(size);
  if (size == sizeof(nifti_1_header)) {
    parse_as<nifti_1_header>(start, magic_1, file, header);
  } else if (size == sizeof(nifti_2_header)) {
    header.version = 2;
    parse_as<nifti_2_header>(start, magic_2, file, header);
  } else {
    refuse_header(file, "it does not start with a NIfTI header; copy it again, or give " + mention("format"));
  }
  check_fields(header.fields, file);
  return header;
}

Index NiftiHeader::size() const { return version == 1 ? sizeof(nifti_1_header) : sizeof(nifti_2_header); }

ElementType NiftiHeader::type() const { return datatype_of(fields.datatype)->type; }

Scaling NiftiHeader::scaling() const {
  if (fields.scl_slope == 0 || !std::isfinite(fields.scl_slope)) return {};
  return {fields.scl_slope, std::isfinite(fields.scl_inter) ? fields.scl_inter : 0};
}

std::optional<std::array<double, 12>> NiftiHeader::affine() const {
  if (fields.sform_code <= 0) return fields.qform_code > 0 ? std::optional(affine_of_quaternion(fields)) : std::nullopt;
  std::array<double, 12> rows{};
  std::copy_n(fields.srow_x, 4, rows.begin());
  std::copy_n(fields.srow_y, 4, rows.begin() + 4);
  std::copy_n(fields.srow_z, 4, rows.begin() + 8);
  return rows;
}

std::string NiftiHeader::bytes_for(ElementType values, std::string_view xml) const {
  std::string extension(extender_bytes, '\0');
  if (!xml.empty()) {
    constexpr Index alignment = 16;
    const std::array<std::int32_t, 2> size_and_code{static_cast<std::int32_t>(round_up(8 + std::ssize(xml), alignment)),
                                                    cifti_extension_code};
    extension[0] = 1;
    extension.append(reinterpret_cast<const char*>(size_and_code.data()), sizeof size_and_code).append(xml);
    extension.resize(extender_bytes + size_and_code[0]);
  }
  const Index offset = size() + std::ssize(extension);
  return (version == 1 ? header_as<nifti_1_header>(fields, magic_1, values, offset)
                       : header_as<nifti_2_header>(fields, magic_2, values, offset)) +
         extension;
}

}  // namespace corr

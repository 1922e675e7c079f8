#include "formats/brain/voxel_choice.hpp"

#include <fmt/core.h>

#include <cmath>
#include <corr/error.hpp>
#include <cstring>
#include <limits>

#include "source/memory_source.hpp"

namespace corr {
namespace {

constexpr Index converted_at_once = 1024;

/// Calls visit(values, part) for parts of the voxels, which `stored` starts with.
template <class Visit>
void for_each_converted(const NiftiHeader& header, const std::byte* stored, Range voxels, Visit visit) {
  Input line;
  line.data = stored;
  line.type = header.type();
  line.byte_swapped = header.byte_swapped;
  line.column_stride_bytes = bytes_of(line.type);
  with_type(float_type_for(line.type), [&]<class T>(T) {
    std::array<T, converted_at_once> values;
    for (Index piece = 0; piece < voxels.pieces(converted_at_once); ++piece) {
      const Range part = voxels.piece(piece, converted_at_once);
      convert(line, {0, 1}, {part.begin - voxels.begin, part.end - voxels.begin}, values.data(), part.size());
      visit(values.data(), part);
    }
  });
}

/// SPM marks the outside with NaN.
bool is_inside(double value) { return value < 0 || value > 0; }

std::string describe_grid(const NiftiHeader& header) {
  const auto [i, j, k] = header.grid();
  return fmt::format("{} x {} x {}", i, j, k);
}

/// Headers hold float32, and a quaternion loses more, so the same grid is never equal to the last bit.
bool lie_alike(const NiftiHeader& mask, const NiftiHeader& image) {
  constexpr double tolerance_in_voxels = 0.1;
  const auto ours = image.affine();
  const auto theirs = mask.affine();
  if (!ours || !theirs) return true;
  const auto [i, j, k] = image.grid();
  const std::array<Index, 4> reach{i, j, k, 1};
  double shift = 0;
  double voxel = std::numeric_limits<double>::infinity();
  for (std::size_t axis = 0; axis < 4; ++axis) {
    const auto apart = [&](std::size_t row) { return ours->at(4 * row + axis) - theirs->at(4 * row + axis); };
    shift += std::hypot(apart(0), apart(1), apart(2)) * static_cast<double>(reach.at(axis));
    if (axis < 3) voxel = std::min(voxel, std::hypot(ours->at(axis), ours->at(4 + axis), ours->at(8 + axis)));
  }
  return !(shift > tolerance_in_voxels * voxel);
}

void check_mask_grid(const ImageFile& mask, const ImageFile& image) {
  const auto [i, j, k] = mask.header().grid();
  const std::string fault = mask.header().grid() != image.header().grid()
                                ? fmt::format("has a grid of {}, and {} one of {}", describe_grid(mask.header()),
                                              image.name(), describe_grid(image.header()))
                            : !lie_alike(mask.header(), image.header())
                                ? fmt::format("has a grid of the same size as {}, but another affine", image.name())
                                : "";
  if (!fault.empty()) throw InputError(fmt::format("{}: the mask {}; resample it to the image", mask.name(), fault));
  if (mask.values() == i * j * k) return;
  throw InputError(fmt::format("{}: a mask has one volume, and this has {}; check {}", mask.name(),
                               mask.values() / (i * j * k), mention("mask")));
}

std::vector<Index> inside_file(const std::string& path, const ImageFile& image, const Allowance& allowance) {
  constexpr Index read_at_once = 16 * kib;
  ImageFile mask(path);
  check_mask_grid(mask, image);
  const Scaling scaling = mask.header().scaling();
  const Range all{0, mask.values()};
  Matrix<std::byte> stored(read_at_once, bytes_of(mask.header().type()));
  std::vector<Index> voxels;
  for (Index piece = 0; piece < all.pieces(read_at_once); ++piece) {
    const Range some = all.piece(piece, read_at_once);
    mask.read(stored.data(), some.size());
    for_each_converted(mask.header(), stored.data(), some, [&](const auto* values, Range part) {
      for (Index i = 0; i < part.size(); ++i) {
        if (is_inside(values[i] * scaling.slope + scaling.intercept)) voxels.push_back(part.begin + i);
      }
    });
    allowance.require(static_cast<double>(voxels.size() * sizeof(Index)));
  }
  mask.finish();
  return voxels;
}

/// Adds the voxels of `mask` that are inside, counting from `first`.
void add_voxels_inside(const Source& mask, Index first, std::vector<Index>& voxels) {
  const Range all{0, mask.info().rows * mask.info().columns};
  with_type(mask.info().type, [&]<class T>(T) {
    std::array<T, converted_at_once> values;
    for (Index piece = 0; piece < all.pieces(converted_at_once); ++piece) {
      const Range part = all.piece(piece, converted_at_once);
      read_cells(mask, part, values.data());
      for (Index place = 0; place < part.size(); ++place) {
        if (is_inside(values[place])) voxels.push_back(first + part.begin + place);
      }
    }
  });
}

/// A 3-D array has a member for each k, a row for each j and a column for each i.
std::vector<Index> inside_array(const Source& mask, const ImageFile& image) {
  const SourceInfo& info = mask.info();
  const auto [i, j, k] = image.header().grid();
  if (info.members > 0 && (info.columns != i || info.rows != j || info.members != k)) {
    throw InputError(fmt::format("the mask has a grid of {} x {} x {}, and {} one of {}; check {}", info.columns,
                                 info.rows, info.members, image.name(), describe_grid(image.header()),
                                 mention("mask")));
  }
  if (info.members == 0 && info.rows * info.columns != i * j * k) {
    throw InputError(fmt::format("the mask has {}, but the grid of {} is {}; give {} one for each voxel",
                                 counted(info.rows * info.columns, "value"), image.name(),
                                 describe_grid(image.header()), mention("mask")));
  }
  std::vector<Index> voxels;
  if (info.members == 0) add_voxels_inside(mask, 0, voxels);
  for (Index slice = 0; slice < info.members; ++slice) add_voxels_inside(*mask.member(slice), slice * i * j, voxels);
  return voxels;
}

}  // namespace

std::vector<Index> masked_voxels(const Data& mask, const ImageFile& image, const Allowance& allowance) {
  const auto* path = std::get_if<std::string>(&mask);
  const auto* source = std::get_if<std::shared_ptr<const Source>>(&mask);
  if (source != nullptr && *source == nullptr) throw UsageError(mention("mask") + " is a null source");
  std::vector<Index> voxels = path != nullptr ? inside_file(*path, image, allowance)
                              : source != nullptr
                                  ? inside_array(**source, image)
                                  : inside_array(MemorySource(std::get<Input>(mask), "the mask"), image);
  if (!voxels.empty()) return voxels;
  throw InputError(
      fmt::format("{}the mask is 0 everywhere; check {}", path != nullptr ? *path + ": " : "", mention("mask")));
}

VaryingVoxels::VaryingVoxels(const NiftiHeader& header, Index voxels)
    : header_(header), latest_(voxels, std::numeric_limits<double>::quiet_NaN()), varies_(voxels) {}

bool VaryingVoxels::add(Range voxels, const std::byte* stored) {
  for_each_converted(header_, stored, voxels, [&](const auto* values, Range part) {
    double* __restrict latest = latest_.data() + part.begin;
    char* __restrict varies = varies_.data() + part.begin;
    for (Index i = 0, count = part.size(); i < count; ++i) {
      const double value = values[i];
      const bool finite = std::abs(value) <= std::numeric_limits<double>::max();
      varies[i] |= static_cast<char>(finite & ((value < latest[i]) | (value > latest[i])));
      latest[i] = finite ? value : latest[i];
    }
  });
  return std::memchr(varies_.data() + voxels.begin, 0, voxels.size()) == nullptr;
}

std::vector<Index> VaryingVoxels::found() const {
  std::vector<Index> voxels;
  for (Index voxel = 0; voxel < std::ssize(varies_); ++voxel) {
    if (varies_[voxel] != 0) voxels.push_back(voxel);
  }
  return voxels;
}

}  // namespace corr

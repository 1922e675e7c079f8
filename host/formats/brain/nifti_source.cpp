#include "formats/brain/nifti_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "formats/brain/voxel_choice.hpp"
#include "formats/brain/voxel_file.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

/// The part of a volume that is read or surveyed at once.
constexpr Index part_voxels = 16 * kib;

class VoxelOpener {
 public:
  VoxelOpener(ImageFile image, const Opening& opening)
      : image_(std::move(image)),
        header_(image_.header()),
        allowance_(opening.path, opening.host_memory),
        pool_(opening.threads > 1 ? opening.threads : 0),
        volume_{0, header_.grid()[0] * header_.grid()[1] * header_.grid()[2]},
        volumes_(image_.values() / volume_.size()),
        element_(bytes_of(header_.type())) {
    // AFNI puts its sub-bricks in the fifth dimension.
    const auto* after_grid = header_.fields.dim + 4;
    if (volumes_ == 1 || *std::max_element(after_grid, after_grid + 4) != volumes_) {
      throw InputError(fmt::format("{}: it has {}; give a 4-D image, with a volume for each observation", image_.name(),
                                   volumes_ == 1 ? "only one volume" : "more than four dimensions"));
    }
  }

  std::unique_ptr<Source> open(const Data& mask) && {
    std::vector<Index> voxels = is_given(mask) ? masked_voxels(mask, image_, allowance_) : varying_voxels();
    allowance_.take(static_cast<double>(voxels.size() * sizeof(Index)));
    SourceInfo info = image_.describe();
    if (const Index others = volume_.size() - std::ssize(voxels); others > 0) {
      info.skipped.push_back(is_given(mask) ? counted(others, "voxel") + " outside the mask"
                                            : counted(others, "constant voxel"));
    }
    info.variable_names = names_of_voxels(voxels);
    std::unique_ptr<Source> values = image_.is_gzipped() ? hold(voxels) : nullptr;
    info.geometry = std::make_shared<Geometry>(Geometry{VoxelGrid{header_, std::move(voxels)}});
    info.held_bytes = allowance_.held();
    if (values == nullptr) values = std::make_unique<VoxelFile>(std::move(image_).release(), info.geometry, volumes_);
    return described(std::move(values), std::move(info), header_.scaling());
  }

 private:
  std::vector<std::string> names_of_voxels(const std::vector<Index>& voxels) {
    const auto [width, height, depth] = header_.grid();
    allowance_.require(static_cast<double>(voxels.size()) *
                       static_cast<double>(sizeof(std::string) + (image_.is_gzipped() ? volumes_ * element_ : 0)));
    std::vector<std::string> names;
    names.reserve(voxels.size());
    for (const Index voxel : voxels) {
      allowance_.add_name(names,
                          fmt::format("{}_{}_{}", voxel % width, voxel / width % height, voxel / width / height));
    }
    return names;
  }

  /// Calls visit(volume, part, stored) in the file's order.
  template <class Visit>
  void stream_parts(Visit visit) {
    Matrix<std::byte> stored(part_voxels, element_);
    for (Index volume = 0; volume < volumes_; ++volume) {
      for (Index piece = 0; piece < volume_.pieces(part_voxels); ++piece) {
        const Range part = volume_.piece(piece, part_voxels);
        image_.read(stored.data(), part.size());
        visit(volume, part, stored.data());
      }
    }
    image_.finish();
  }

  std::vector<Index> varying_voxels() {
    const auto survey_bytes = static_cast<double>(volume_.size()) * VaryingVoxels::bytes_per_voxel;
    allowance_.require(survey_bytes);
    // Holding all of a gzipped file, beside a copy of the voxels that vary, saves inflating it twice.
    if (image_.is_gzipped() &&
        allowance_.has_room(5 * survey_bytes + static_cast<double>(2 * image_.values() * element_))) {
      whole_ = {volumes_, volume_.size() * element_};
      image_.read(whole_.data(), image_.values());
      image_.finish();
    }
    VaryingVoxels survey(header_, volume_.size());
    if (image_.is_gzipped() && whole_.data() == nullptr) {
      stream_parts([&](Index, Range part, const std::byte* stored) { survey.add(part, stored); });
      reopen();
    } else {
      survey_in_parallel(survey);
    }
    std::vector<Index> voxels = survey.found();
    if (!voxels.empty()) return voxels;
    throw InputError(fmt::format("{}: every voxel is constant; check that this is the right image", image_.name()));
  }

  void reopen() {
    ImageFile again(image_.name());
    const auto bytes = [](const auto& header) { return std::as_bytes(std::span(&header.fields, 1)); };
    if (!std::ranges::equal(bytes(again.header()), bytes(header_))) {
      throw InputError(fmt::format("{}: it changed while it was read; run again once it is complete", image_.name()));
    }
    image_ = std::move(again);
  }

  void survey_in_parallel(VaryingVoxels& survey) {
    pool_.for_each(volume_.pieces(part_voxels), [&](Index task, int) {
      const Range part = volume_.piece(task, part_voxels);
      Matrix<std::byte> buffer(part.size(), element_);
      const auto stored = [&](Index volume) {
        if (image_.is_gzipped()) return &whole_(volume, part.begin * element_);
        image_.read_at(volume * volume_.size() + part.begin, buffer.data(), part.size());
        return buffer.data();
      };
      for (Index volume = 0; volume < volumes_; ++volume) {
        if (survey.add(part, stored(volume))) break;
      }
    });
  }

  std::unique_ptr<Source> hold(const std::vector<Index>& voxels) {
    const ArrayLayout layout{header_.type(), std::ssize(voxels), volumes_, 0, true, header_.byte_swapped};
    allowance_.take(layout.bytes());
    if (whole_.data() != nullptr && layout.rows == volume_.size()) return held_array(std::move(whole_), layout);
    Matrix<std::byte> held(volumes_, layout.rows * element_);
    if (whole_.data() != nullptr) {
      pool_.for_each(volumes_, [&](Index volume, int) {
        gather_voxels(voxels, &whole_(volume, 0), 0, element_, &held(volume, 0));
      });
    } else {
      stream_parts([&](Index volume, Range part, const std::byte* stored) {
        const auto first = std::lower_bound(voxels.begin(), voxels.end(), part.begin);
        gather_voxels({first, std::lower_bound(first, voxels.end(), part.end)}, stored, part.begin, element_,
                      &held(volume, 0) + (first - voxels.begin()) * element_);
      });
    }
    return held_array(std::move(held), layout);
  }

  ImageFile image_;
  NiftiHeader header_;
  Allowance allowance_;
  ThreadPool pool_;
  Range volume_;
  Index volumes_;
  Index element_;
  /// All of a gzipped image's volumes, if they were read before its voxels were chosen.
  Matrix<std::byte> whole_;
};

}  // namespace

std::unique_ptr<Source> open_voxels(ImageFile image, const Opening& opening) {
  return VoxelOpener(std::move(image), opening).open(opening.reading.mask);
}

}  // namespace corr

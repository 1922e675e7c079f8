#include "formats/brain/image_file.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

#include "formats/reading/allowance.hpp"
#include "formats/table/decoding.hpp"
#include "source/memory_source.hpp"

namespace corr {

ImageFile::ImageFile(const std::string& path)
    : file_(path),
      gzipped_(file_.head(2) == "\x1f\x8b"),
      stream_(gzipped_ ? table::decode(table::open_file(path)) : table::open_file(path)),
      header_(NiftiHeader::parse(stream_->peek(NiftiHeader::longest), path)) {
  check_size();
  // An image that is 0 outside a small region shrinks further than the limit for tables allows.
  if (gzipped_) stream_ = table::decode(table::open_file(path), values_ * bytes_of(header_.type()));
  skip_bytes(header_.size());
  read_extensions();
}

void ImageFile::check_size() {
  double values = 1;
  for (int axis = 1; axis < 8; ++axis) values *= static_cast<double>(header_.fields.dim[axis]);
  const double needed =
      static_cast<double>(header_.fields.vox_offset) + values * static_cast<double>(bytes_of(header_.type()));
  const auto size = static_cast<double>(file_.size());
  if (needed > size * (gzipped_ ? most_deflate_ratio : 1)) {
    throw InputError(
        fmt::format("{}: its header describes {:.15g} bytes, but the file has only {}; copy or save it again", name(),
                    needed, file_.size()));
  }
  values_ = static_cast<Index>(values);
}

void ImageFile::read_extensions() {
  std::array<char, NiftiHeader::extender_bytes> extender{};
  read_bytes(extender.data(), extender.size());
  Index left = header_.fields.vox_offset - header_.size() - NiftiHeader::extender_bytes;
  std::array<std::int32_t, 2> size_and_code{};
  while (extender[0] != 0 && left >= Index{sizeof size_and_code} && xml_.empty()) {
    read_bytes(size_and_code.data(), sizeof size_and_code);
    left -= sizeof size_and_code;
    for (std::int32_t& number : size_and_code) number = header_.byte_swapped ? with_bytes_reversed(number) : number;
    const Index bytes = size_and_code[0] - Index{sizeof size_and_code};
    const bool is_cifti = size_and_code[1] == cifti_extension_code;
    if (is_cifti && (bytes < 1 || bytes > std::min(left, most_extension_bytes))) {
      throw InputError(
          fmt::format("{}: its CIFTI extension of {} bytes passes the start of its values, or the limit of "
                      "{}; copy or save it again",
                      name(), bytes, format_bytes(most_extension_bytes)));
    }
    // An image needs none of the other extensions, so padding or a damaged one only ends the search.
    if (bytes < 0 || bytes > left) break;
    left -= bytes;
    xml_.resize(is_cifti ? bytes : 0);
    is_cifti ? read_bytes(xml_.data(), bytes) : skip_bytes(bytes);
  }
  skip_bytes(left);
}

SourceInfo ImageFile::describe() const {
  SourceInfo info{.name = name(), .stored_as = std::string(numpy_name(header_.type()))};
  if (!header_.scaling().changes_nothing()) info.stored_as = "scaled " + info.stored_as;
  const Index rest = file_.size() - header_.fields.vox_offset - values_ * bytes_of(header_.type());
  if (!gzipped_ && rest > 0) info.skipped.push_back(counted(rest, "byte") + " after the image");
  return info;
}

void ImageFile::read(void* out, Index count) { read_bytes(out, count * bytes_of(header_.type())); }

void ImageFile::read_at(Index first, void* out, Index count) const {
  const Index element = bytes_of(header_.type());
  file_.read(header_.fields.vox_offset + first * element, out, count * element);
}

void ImageFile::finish() {
  while (gzipped_ && !stream_->peek(1).empty()) stream_->skip(stream_->peek(64 * kib).size());
}

void ImageFile::read_bytes(void* out, Index bytes) {
  if (static_cast<Index>(stream_->read(static_cast<char*>(out), bytes)) == bytes) return;
  throw InputError(fmt::format("{}: it ends before the {} that its header describes; copy or save it again", name(),
                               counted(values_, "value")));
}

void ImageFile::skip_bytes(Index bytes) {
  std::array<char, 4 * kib> ignored;
  for (; bytes > 0; bytes -= std::ssize(ignored)) read_bytes(ignored.data(), std::min(bytes, std::ssize(ignored)));
}

}  // namespace corr

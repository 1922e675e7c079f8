#include "formats/hdf5/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <corr/error.hpp>
#include <cstring>
#include <functional>

#include "core/heartbeat.hpp"
#include "formats/hdf5/lzf_filter.hpp"
#include "source/memory_source.hpp"

namespace corr::hdf5 {
namespace {

/// Its shape is not set. h5py stores booleans as an enumeration of one byte.
std::optional<ArrayLayout> number_layout(const Session& h5, hid_t type) {
  using enum ElementType;
  const H5T_class_t kind = h5->H5Tget_class(type);
  const auto bytes = static_cast<Index>(h5->H5Tget_size(type));
  if (kind == H5T_ENUM && bytes == 1) return ArrayLayout{.type = boolean};
  if (kind != H5T_FLOAT && kind != H5T_INTEGER) return std::nullopt;
  const std::vector<ElementType> family = kind == H5T_FLOAT                    ? std::vector{f16, f32, f64}
                                          : h5->H5Tget_sign(type) == H5T_SGN_2 ? std::vector{i8, i16, i32, i64}
                                                                               : std::vector{u8, u16, u32, u64};
  for (const ElementType element : family) {
    if (bytes_of(element) != bytes) continue;
    return ArrayLayout{.type = element, .byte_swapped = h5->H5Tget_order(type) == H5T_ORDER_BE};
  }
  return std::nullopt;
}

/// Clamped to 2^62 either way.
Index integer_at(const char* stored, const ArrayLayout& layout) {
  Input one;
  one.data = stored;
  one.type = layout.type;
  one.byte_swapped = layout.byte_swapped;
  return with_type(float_type_for(layout.type), [&]<class T>(T value) {
    convert(one, {0, 1}, {0, 1}, &value, 1);
    return static_cast<Index>(std::fmin(std::fmax(value, -0x1p62), 0x1p62));
  });
}

bool holds_text(const Session& h5, hid_t type) {
  const H5T_class_t kind = h5->H5Tget_class(type);
  return kind == H5T_STRING || (kind == H5T_INTEGER && number_layout(h5, type));
}

/// `read` stores `count` elements of the type, for which holds_text() is true.
std::vector<std::string> read_as_text(const Session& h5, hid_t type, Index count,
                                      const std::function<herr_t(void*)>& read) {
  const std::size_t bytes = h5->H5Tget_size(type);
  const std::optional<ArrayLayout> integers = number_layout(h5, type);
  const bool by_pointer = h5->H5Tis_variable_str(type) > 0;
  std::vector<char> buffer(count * bytes);
  h5.check(read(buffer.data()));
  std::vector<std::string> texts(count);
  for (Index i = 0; i < count; ++i) {
    const char* stored = buffer.data() + i * bytes;
    if (by_pointer) {
      char* text = nullptr;
      std::memcpy(&text, stored, sizeof text);
      const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, h5->H5free_memory);
      if (text != nullptr) texts[i] = text;
    } else {
      texts[i] = integers ? std::to_string(integer_at(stored, *integers)) : std::string(stored, strnlen(stored, bytes));
    }
  }
  return texts;
}

/// Empty unless it is there, and holds at most a few strings or integers.
std::vector<std::string> read_attribute(const Session& h5, hid_t owner, const char* name) {
  constexpr Index most_values = 8;
  if (h5.check(h5->H5Aexists(owner, name)) == 0) return {};
  const Handle attribute(h5, h5->H5Aopen(owner, name, H5P_DEFAULT));
  const Handle type(h5, h5->H5Aget_type(attribute));
  const Index count = h5->H5Sget_simple_extent_npoints(Handle(h5, h5->H5Aget_space(attribute)));
  if (count < 1 || count > most_values || !holds_text(h5, type) || h5->H5Tget_size(type) > 64 * kib) return {};
  return read_as_text(h5, type, count, [&](void* out) { return h5->H5Aread(attribute, type, out); });
}

}  // namespace

Node::Node(std::shared_ptr<const InputFile> file, std::string path, Handle handle)
    : file_(std::move(file)), path_(std::move(path)), handle_(std::move(handle)) {}

Node Node::open(const std::string& path) {
  // H5F_ACC_RDONLY, whose macro calls the library.
  constexpr unsigned read_only = 0;
  auto file = std::make_shared<const InputFile>(path);
  const Session h5(path);
  return {std::move(file), "", Handle(h5, h5->H5Fopen(path.c_str(), read_only, H5P_DEFAULT))};
}

void Node::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {} {}", file_->name(), path_.empty() ? "it" : printable(path_), cause));
}

bool Node::is_dataset() const { return session()->H5Iget_type(handle_) == H5I_DATASET; }

bool Node::has(const std::string& name) const {
  return !is_dataset() && !name.empty() && session()->H5Lexists(handle_, name.c_str(), H5P_DEFAULT) > 0;
}

Node Node::operator[](const std::string& name) const {
  if (!has(name)) refuse(fmt::format("has no part '{}'; save the file again", printable(name)));
  const Session h5 = session();
  return {file_, path_.empty() ? name : path_ + "/" + name,
          Handle(h5, h5->H5Oopen(handle_, name.c_str(), H5P_DEFAULT))};
}

std::vector<std::string> Node::children() const {
  constexpr hsize_t most = 32;
  const Session h5 = session();
  H5G_info_t group{};
  if (!is_dataset()) h5.check(h5->H5Gget_info(handle_, &group));
  std::vector<std::string> names;
  for (hsize_t index = 0; index < std::min(group.nlinks, most); ++index) {
    std::array<char, 256> name{};
    h5.check(
        h5->H5Lget_name_by_idx(handle_, ".", H5_INDEX_NAME, H5_ITER_INC, index, name.data(), name.size(), H5P_DEFAULT));
    names.emplace_back(name.data());
  }
  return names;
}

std::string Node::text_attribute(const char* name) const {
  const std::vector<std::string> texts = read_attribute(session(), handle_, name);
  return texts.empty() ? "" : texts.front();
}

std::vector<Index> Node::integer_attribute(const char* name) const {
  std::vector<Index> integers;
  for (const std::string& text : read_attribute(session(), handle_, name)) {
    integers.push_back(std::strtoll(text.c_str(), nullptr, 10));
  }
  return integers;
}

Handle Node::dataset_type() const {
  if (!is_dataset()) refuse("is a group, not an array; save the file again");
  const Session h5 = session();
  return {h5, h5->H5Dget_type(handle_)};
}

std::vector<Index> Node::shape(int dimensions, Index element_bytes) const {
  const Session h5 = session();
  const Handle space(h5, h5->H5Dget_space(handle_));
  const int found = h5.check(h5->H5Sget_simple_extent_ndims(space));
  if (found != dimensions)
    refuse(fmt::format("has {}, not {}; save the file again", counted(found, "dimension"), dimensions));
  std::array<hsize_t, 2> lengths{1, 1};
  h5.check(h5->H5Sget_simple_extent_dims(space, lengths.data() + 2 - dimensions, nullptr));
  const auto at_least_one = [](hsize_t length) { return static_cast<double>(std::max<hsize_t>(length, 1)); };
  const double bytes = at_least_one(lengths[0]) * at_least_one(lengths[1]) * static_cast<double>(element_bytes);
  if (bytes > most_deflate_ratio * static_cast<double>(file_->size())) {
    refuse(fmt::format("claims {}, which a file of {} cannot hold; copy or save it again", format_bytes(bytes),
                       format_bytes(static_cast<double>(file_->size()))));
  }
  return {lengths.begin(), lengths.end()};
}

ArrayLayout Node::numbers(int dimensions) const {
  std::optional<ArrayLayout> layout = number_layout(session(), dataset_type());
  if (!layout) refuse("does not hold integers or floats of up to 64 bits; save it as float32");
  const std::vector<Index> lengths = shape(dimensions, bytes_of(layout->type));
  layout->rows = lengths[0];
  layout->columns = lengths[1];
  return *layout;
}

std::vector<std::string> Node::names(Allowance& allowance) const {
  const Session h5 = session();
  const Handle whole = dataset_type();
  const bool is_table = h5->H5Tget_class(whole) == H5T_COMPOUND;
  const Handle type = is_table
                          ? Handle(h5, h5->H5Tget_member_type(whole, h5.check(h5->H5Tget_member_index(whole, "index"))))
                          : dataset_type();
  const auto bytes = static_cast<Index>(h5->H5Tget_size(type));
  if (!holds_text(h5, type) || bytes < 1 || bytes > mib) refuse("does not hold names; save the file again");
  const Handle wanted = is_table ? Handle(h5, h5->H5Tcreate(H5T_COMPOUND, bytes)) : dataset_type();
  if (is_table) h5.check(h5->H5Tinsert(wanted, "index", 0, type));

  const Range all{0, shape(1, bytes)[1]};
  static_cast<void>(filters());
  allowance.require(static_cast<double>(all.size()) * sizeof(std::string));
  std::vector<std::string> names;
  names.reserve(all.size());
  const Handle in_file(h5, h5->H5Dget_space(handle_));
  for (Index piece = 0; piece < all.pieces(mib / bytes); ++piece) {
    Heartbeat::beat();
    const hsize_t first = all.piece(piece, mib / bytes).begin;
    const hsize_t count = all.piece(piece, mib / bytes).size();
    h5.check(h5->H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
    const Handle in_memory(h5, h5->H5Screate_simple(1, &count, nullptr));
    const auto read = [&](void* out) { return h5->H5Dread(handle_, wanted, in_memory, in_file, H5P_DEFAULT, out); };
    for (std::string& name : read_as_text(h5, type, static_cast<Index>(count), read)) {
      allowance.add_name(names, std::move(name));
    }
  }
  return names;
}

std::vector<H5Z_filter_t> Node::filters() const {
  const Session h5 = session();
  const Handle properties(h5, h5->H5Dget_create_plist(handle_));
  std::vector<H5Z_filter_t> ids(h5.check(h5->H5Pget_nfilters(properties)));
  for (unsigned index = 0; index < ids.size(); ++index) {
    std::array<char, 64> name{};
    std::size_t no_values = 0;
    ids[index] = h5.check(
        h5->H5Pget_filter2(properties, index, nullptr, &no_values, nullptr, name.size() - 1, name.data(), nullptr));
    // An h5py in this process may have registered its own, which can also compress.
    if (ids[index] == lzf_filter && h5->H5Zfilter_avail(lzf_filter) <= 0) register_lzf_filter(h5);
    if (h5->H5Zfilter_avail(ids[index]) > 0) continue;
    refuse(
        fmt::format("is compressed with '{}', which needs {}; or save the file with gzip or without "
                    "compression, as by anndata's write_h5ad(FILE, compression='gzip')",
                    printable(name.data()),
                    ids[index] == lzf_filter ? "a corr built with liblzf-dev" : "its plugin in HDF5_PLUGIN_PATH"));
  }
  return ids;
}

}  // namespace corr::hdf5

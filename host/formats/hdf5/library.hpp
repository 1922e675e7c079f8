#pragma once

// HDF5 2.0 gives the plain name to a function with another signature.
#define H5Dread_chunk_vers 1
#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

namespace corr::hdf5 {

// clang-format off
#define CORR_HDF5_FUNCTIONS(EACH) \
  EACH(H5open) EACH(H5free_memory) EACH(H5Eset_auto2) EACH(H5Ewalk2) EACH(H5Fopen) EACH(H5Idec_ref) EACH(H5Iget_type) \
  EACH(H5Oopen) EACH(H5Lexists) EACH(H5Lget_name_by_idx) EACH(H5Gget_info) EACH(H5Aexists) EACH(H5Aopen) \
  EACH(H5Aget_type) EACH(H5Aget_space) EACH(H5Aread) EACH(H5Dget_type) EACH(H5Dget_space) EACH(H5Dget_create_plist) \
  EACH(H5Dget_offset) EACH(H5Dget_chunk_storage_size) EACH(H5Dread) EACH(H5Dread_chunk) EACH(H5Pget_layout) \
  EACH(H5Pget_chunk) EACH(H5Pget_nfilters) EACH(H5Pget_filter2) EACH(H5Screate_simple) EACH(H5Sselect_hyperslab) \
  EACH(H5Sget_simple_extent_ndims) EACH(H5Sget_simple_extent_dims) EACH(H5Sget_simple_extent_npoints) EACH(H5Tcreate) \
  EACH(H5Tinsert) EACH(H5Tget_class) EACH(H5Tget_size) EACH(H5Tget_sign) EACH(H5Tget_order) EACH(H5Tget_member_index) \
  EACH(H5Tget_member_type) EACH(H5Tis_variable_str) EACH(H5Zfilter_avail) EACH(H5Zregister) \
  EACH(H5allocate_memory)
// clang-format on

/// The functions of libhdf5, which is loaded when the first such file is opened: it brings some thirty other libraries.
struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that is being declared.
#define CORR_HDF5_DECLARE(name) decltype(&::name) name = nullptr;
  CORR_HDF5_FUNCTIONS(CORR_HDF5_DECLARE)
#undef CORR_HDF5_DECLARE
};

/// Access to the library for one thread at a time, since not every build of it has a lock of its own. It may be nested.
class Session {
 public:
  /// `file` is for messages, and must outlive this. Throws InputError if the library cannot be loaded.
  explicit Session(const std::string& file);

  const Functions* operator->() const { return &functions_; }

  /// Passes a result on, unless it is negative. Then it throws an InputError with the library's own reason.
  template <class Result>
  Result check(Result result) const {
    if (result < 0) fail();
    return result;
  }
  [[noreturn]] void fail() const;

 private:
  const std::string& file_;
  std::lock_guard<std::recursive_mutex> lock_;
  const Functions& functions_;
};

/// Closes any kind of HDF5 object.
class Handle {
 public:
  /// Throws if the id is that of a failure.
  Handle(const Session& session, hid_t id) : id_(session.check(id)), close_(session->H5Idec_ref) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)), close_(other.close_) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
  decltype(&H5Idec_ref) close_;
};

}  // namespace corr::hdf5

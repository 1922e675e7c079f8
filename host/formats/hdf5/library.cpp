#include "formats/hdf5/library.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <corr/text.hpp>

#include "formats/reading/lazy_library.hpp"

namespace corr::hdf5 {
namespace {

std::recursive_mutex library_mutex;

Functions load_functions(const std::string& file) {
  const auto found = [&](void* address) {
    if (address != nullptr) return address;
    throw InputError(
        fmt::format("{}: reading it needs HDF5, which cannot be loaded ({}); on Debian or Ubuntu, install {}", file,
                    dlerror(), "libhdf5-dev"));
  };
  void* library = found(load_lazily("hdf5", CORR_HDF5_FILE));
  Functions functions;
  // In two steps, so that a name which HDF5's headers define as another is looked up as that.
#define CORR_HDF5_TEXT(name) #name
#define CORR_HDF5_FIND(name) \
  functions.name = reinterpret_cast<decltype(functions.name)>(found(dlsym(library, CORR_HDF5_TEXT(name))));
  CORR_HDF5_FUNCTIONS(CORR_HDF5_FIND)
  functions.H5open();
  return functions;
}

const Functions& loaded_functions(const std::string& file) {
  static const Functions functions = load_functions(file);
  return functions;
}

}  // namespace

Session::Session(const std::string& file) : file_(file), lock_(library_mutex), functions_(loaded_functions(file)) {
  // Otherwise it prints every failure. The setting belongs to the thread.
  functions_.H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void Session::fail() const {
  std::string reason;
  const auto take_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  functions_.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &reason);
  throw InputError(fmt::format("{}: HDF5 cannot read it ({}); {}", file_, printable(reason),
                               reason.find("lock") != std::string::npos && reason.find("block") == std::string::npos
                                   ? "close it in the program that is writing it"
                                   : "copy or save it again"));
}

Handle::~Handle() {
  const std::lock_guard lock(library_mutex);
  if (id_ >= 0) close_(id_);
}

}  // namespace corr::hdf5

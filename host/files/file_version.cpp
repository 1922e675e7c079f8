#include "files/file_version.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <corr/error.hpp>

namespace corr {

FileVersion::FileVersion(const Descriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  marks_ = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void FileVersion::check(const Descriptor& file, const std::string& name) const {
  if (FileVersion(file).marks_ == marks_) return;
  throw InputError(fmt::format("{}: the file changed while it was read; run again once it is complete", name));
}

}  // namespace corr

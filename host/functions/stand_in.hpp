#pragma once

#include <cstring>

#include "core/bytes.hpp"
#include "source/source.hpp"

namespace corr {

/// The source of a job whose values come from elsewhere. It has a shape, and reads as zeros.
class StandIn final : public Source {
 public:
  StandIn(const SourceInfo& variables, Index observations, Precision type)
      : info_{.name = variables.name, .rows = variables.rows, .columns = observations, .type = type} {
    info_.loci = variables.loci;
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    const Index element = bytes_of(info_.type);
    for (Index i = 0; i < rows.size(); ++i) {
      std::memset(static_cast<std::byte*>(out) + i * stride * element, 0, columns.size() * element);
    }
  }

 private:
  SourceInfo info_;
};

}  // namespace corr

#pragma once

#include <memory>
#include <utility>

#include "source/source.hpp"

namespace corr {

/// A host source of many variables with one observation each, seen as one variable.
class OneVariable : public Source {
 public:
  explicit OneVariable(std::shared_ptr<const Source> column) : column_(std::move(column)), info_(column_->info()) {
    std::swap(info_.rows, info_.columns);
    std::swap(info_.variable_names, info_.observation_names);
    info_.column_major = false;
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index /*stride*/) const override {
    if (!rows.empty()) column_->read(columns, rows, out, 1);
  }
  void check_unchanged() const override { column_->check_unchanged(); }

 private:
  std::shared_ptr<const Source> column_;
  SourceInfo info_;
};

}  // namespace corr

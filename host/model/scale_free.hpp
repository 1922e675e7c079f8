#pragma once

#include <corr/function.hpp>
#include <corr/sinks.hpp>
#include <utility>
#include <vector>

namespace corr {

/// Takes the variables' connectivities, a column for each power, and fits each as WGCNA's pickSoftThreshold does.
class ScaleFreeFit : public BandSink {
 public:
  explicit ScaleFreeFit(std::vector<double> powers) : powers_(std::move(powers)) {}

  void write(const Block& all_rows) override;
  [[nodiscard]] const SoftThreshold& result() const { return result_; }

 private:
  std::vector<double> powers_;
  SoftThreshold result_;
};

}  // namespace corr

#pragma once

#include <corr/export.hpp>
#include <corr/options.hpp>
#include <string>
#include <vector>

namespace corr {

struct Machine {
  /// What an engine with these resources would use.
  int threads = 1;
  Index host_memory = 0;
  /// For people.
  std::string blas;
  std::string cuda;
  std::vector<std::string> gpus;
  /// Why no GPU can be used, with the remedy; empty if one can.
  std::string obstacle;
};

/// Asks the driver without starting a GPU. It does not throw for want of one.
CORR_API Machine describe_machine(const Resources& resources = {});

}  // namespace corr

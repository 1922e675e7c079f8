#pragma once

#include <corr/plan.hpp>
#include <string>
#include <vector>

namespace corr {

/// What the steps of a preparation have to tell the user.
struct PreparationLog {
  /// One line, to which each step adds a phrase.
  std::string description;
  /// With their mention()s.
  std::vector<std::string> warnings;
  std::vector<Dropped> dropped;

  void tell(const std::string& phrase) { description += "; " + phrase; }
};

}  // namespace corr

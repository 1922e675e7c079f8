#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "formats/brain/geometry.hpp"
#include "formats/reading/allowance.hpp"

// CIFTI's dimension 0 runs along a row of the file, and dimension 1 from row to row.
namespace corr {

struct CiftiAxes {
  /// Which dimension has the variables.
  int brain_dimension = 1;
  BrainMap map{};
  std::vector<std::string> variable_names{};
  /// Empty for a series.
  std::vector<std::string> observation_names{};
};

/// Throws InputError if the XML is damaged, or disagrees with the lengths of the two dimensions.
CiftiAxes parse_cifti_xml(std::string_view xml, std::array<Index, 2> lengths, const std::string& file,
                          Allowance& allowance);

/// What lies along one dimension of a result: some variables of a brain, or else named maps.
struct CiftiAxis {
  const BrainMap* brain = nullptr;
  /// Ascending; empty for all.
  std::span<const Index> kept{};
  std::span<const std::string> map_names{};
};

std::string make_cifti_xml(const std::array<CiftiAxis, 2>& axes);

}  // namespace corr

#pragma once

#include <corr/export.hpp>
#include <corr/input.hpp>
#include <corr/names.hpp>
#include <corr/source.hpp>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace corr {

/// An input: none, a file's path ("-" is standard input), an array that the caller keeps alive, or any Source.
using Data = std::variant<std::monostate, std::string, Input, std::shared_ptr<const Source>>;

inline bool is_given(const Data& data) { return !std::holds_alternative<std::monostate>(data); }

/// An array with names, which the caller keeps alive. Each list of names is empty or complete.
CORR_API std::shared_ptr<const Source> named_array(const Input& array, std::string name,
                                                   std::vector<std::string> variables = {},
                                                   std::vector<std::string> observations = {});

struct Shape {
  Index rows = 0;
  Index columns = 0;
};

/// Files of single cells take `genes` or `cells`, and all other inputs `rows` or `columns`.
enum class VariablesIn { rows, columns, genes, cells };
template <>
inline constexpr std::array names_of<VariablesIn>{"rows"sv, "columns"sv, "genes"sv, "cells"sv};

/// How to read a file. Whatever is unset is worked out from the file, or asked for in an error.
struct Reading {
  /// A Format::name, instead of what the extension says.
  std::optional<std::string> format{};
  /// Applies to an Input too.
  std::optional<VariablesIn> by{};

  /// Of a .bin file without a header.
  std::optional<Shape> shape{};
  std::optional<Precision> dtype{};
  std::optional<Index> skip_bytes{};

  std::optional<bool> header{};
  /// "yes", "no", or a column's name or number.
  std::optional<std::string> row_labels{};
  /// One character, "tab" or "space".
  std::optional<std::string> delimiter{};
  std::optional<std::string> decimal{};
  std::optional<Index> skip_lines{};
  std::vector<std::string> drop{};
  std::vector<std::string> keep{};
  std::vector<std::string> na{};

  /// NIfTI: an image on the same grid, or one value for each voxel with i fastest. Its nonzero voxels are read.
  Data mask{};
  /// .h5ad: one of its layers, instead of X.
  std::optional<std::string> layer{};
  /// PLINK: "CHR:FROM-TO" with both ends included, or "CHR".
  std::optional<std::string> region{};
  /// PLINK: the least frequency of the rarer allele among a variant's called genotypes.
  std::optional<double> min_maf{};
};

}  // namespace corr

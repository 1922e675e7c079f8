#include "model/neighbourhood.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>
#include <unordered_map>

namespace corr {
namespace {

constexpr Index longest_chromosome = Index{1} << 40;
constexpr Index chromosome_spacing = 4 * longest_chromosome;

/// Numbers chromosomes as they appear. Two files may call the same one "chr7" and "7".
class Chromosomes {
 public:
  Index start_of(std::string_view name) {
    if (name.starts_with("chr")) name.remove_prefix(3);
    return numbers_.try_emplace(name, std::ssize(numbers_)).first->second * chromosome_spacing;
  }

 private:
  std::unordered_map<std::string_view, Index> numbers_;
};

}  // namespace

Neighbourhood::Neighbourhood(const Job& job) : rows_(job.rows()), columns_(job.partners()) {
  const std::optional<Within>& within = job.selection.within;
  if (!within) return;
  check_neighbourhood(job);
  distance_ = std::min(within->distance, longest_chromosome);
  places_.reserve(rows_ + (job.symmetric ? 0 : columns_));
  Chromosomes chromosomes;
  const auto add = [&](const SourceInfo& info) {
    for (Index row = 0; row < info.rows; ++row) {
      places_.push_back(within->bases ? chromosomes.start_of(info.loci[row].chromosome) + info.loci[row].position
                                      : row);
    }
  };
  add(job.left->info());
  if (!within->bases) std::ranges::copy(job.own_columns, places_.begin());
  if (!job.symmetric) add(job.right->info());
}

Range Neighbourhood::extent_of(std::span<const Index> places, Range variables) {
  const auto [least, greatest] = std::ranges::minmax(places.subspan(variables.begin, variables.size()));
  return {least, greatest + 1};
}

Neighbourhood::Admits Neighbourhood::admits(Range rows, Range columns) const {
  if (admits_all()) return Admits::all;
  const Range a = extent_of(row_places(), rows);
  const Range b = extent_of(column_places(), columns);
  if (std::max(a.begin - b.end, b.begin - a.end) >= distance_) return Admits::none;
  return std::max(a.end - b.begin, b.end - a.begin) - 1 <= distance_ ? Admits::all : Admits::some;
}

void check_neighbourhood(const Job& job) {
  if (!job.selection.within || !job.selection.within->bases) return;
  for (const SourceInfo* info : {&job.left->info(), &job.right->info()}) {
    if (std::ssize(info->loci) != info->rows) {
      throw UsageError(fmt::format("{} has no positions on chromosomes; give {} a number of variables, without a unit",
                                   info->name, mention("within")));
    }
    for (const Locus& locus : info->loci) {
      if (locus.position >= 0 && locus.position <= longest_chromosome) continue;
      throw InputError(fmt::format("{}: {} is no position on a chromosome", info->name, locus.position));
    }
  }
}

}  // namespace corr

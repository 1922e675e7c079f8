#include "model/reducer.hpp"

#include <numeric>

namespace corr {

bool PairSearch::needed_by(const Job& job) {
  return job.delivery == Delivery::edges && (job.list_size() == 0 || Histogram::needed_by(job));
}

std::vector<Index> starts_of(std::span<const Index> lengths) {
  std::vector<Index> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  return starts;
}

}  // namespace corr

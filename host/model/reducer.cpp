#include "model/reducer.hpp"

#include <numeric>
#include <stdexcept>

namespace corr {

bool PairSearch::needed_by(const Job& job) {
  return job.delivery == Delivery::edges && (job.list_size() == 0 || Histogram::needed_by(job));
}

Index Reducer::write_edges(Index /*count*/, const EdgeArrays& /*out*/, Index /*few*/) {
  throw std::logic_error("this reducer has no pairs in GPU memory");
}

std::vector<Index> starts_of(std::span<const Index> lengths) {
  std::vector<Index> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  return starts;
}

}  // namespace corr

#pragma once

#include "reducers.hpp"
#include "rescoring.cuh"

// A reducer gives each row or column of a tile a warp. This finds the warp the few partners that can matter, from the
// stored tile or from screening's marks, and queues them until every lane has one to work on.
namespace corr::kernels {

inline constexpr int reducer_warps = 8;
inline constexpr int reducer_threads = reducer_warps * warp_size;

/// The dynamic shared memory of a kernel that calls for_each_candidate.
inline int shared_bytes_for(const ReducedTile& from) {
  return from.screened.marks.counts != nullptr ? reducer_warps * rescoring::Stretch::bytes_per_warp : 0;
}

/// How many lanes below this one are set.
__device__ inline int count_below(unsigned lanes) { return __popc(lanes & ((1U << lane_index()) - 1)); }

/// A row or column of a tile, whose partners are the columns or rows from `begin` to `end`, but `skipped`.
struct Line {
  bool is_column;
  int own;
  int begin;
  int end;
  int skipped = -1;

  /// A row's pairs such that the tile has each once.
  __device__ static Line pairs_of(const TileView& tile, int row) {
    return {false, row, tile.diagonal ? row + 1 : 0, static_cast<int>(tile.columns)};
  }

  template <class T>
  __device__ T at(const Plane& plane, int partner) const {
    return is_column ? plane.at<T>(partner, own) : plane.at<T>(own, partner);
  }

  /// With the line's own variable as the row. p is there if the tile carries it.
  __device__ math::KeptPair pair(const ReducedTile& from, int partner, double r) const {
    return {.r = r,
            .p = from.p_values == math::PValues::in_tile ? at<double>(from.tile.p, partner) : math::not_a_number,
            .row = static_cast<int>((is_column ? from.first_column : from.first_row) + own),
            .col = static_cast<int>((is_column ? from.first_row : from.first_column) + partner),
            .n = from.tile.n.data != nullptr ? at<int>(from.tile.n, partner) : static_cast<int>(from.observations)};
  }
};

/// A ring of partners in shared memory. It is filled only while it holds less than a warp's worth.
struct PartnerQueue {
  static constexpr int most_added = 256;
  static constexpr int capacity = 2 * most_added;

  std::uint16_t* ring;
  int head = 0;
  int tail = 0;

  __device__ bool wants_more() const { return tail - head < warp_size; }
  __device__ std::uint16_t& operator[](int position) const { return ring[position & (capacity - 1)]; }
};

/// Reads a line of a stored tile, a run at a time.
template <class T>
class TileScan {
 public:
  __device__ TileScan(const ReducedTile& from, const Line& line)
      : from_(from),
        line_(line),
        has_maxima_(from.maxima.of_rows.data != nullptr),
        run_length_(!has_maxima_     ? PartnerQueue::most_added
                    : line.is_column ? patch_rows
                                     : patch_columns),
        first_run_(line.begin / run_length_ - warp_size) {}

  /// This lane's share of the count of values read that are not NaN.
  int numbers = 0;

  __device__ void fill(PartnerQueue& queue, T cut) {
    while (queue.wants_more()) {
      const int run = next_run(cut);
      if (run < 0) return;
      constexpr int loads = PartnerQueue::most_added / warp_size;
      const int first = run * run_length_ + lane_index();
      const int end = lesser(line_.end, (run + 1) * run_length_);
      T values[loads];
#pragma unroll
      for (int k = 0; k < loads; ++k) {
        const int partner = first + k * warp_size;
        const bool exists = partner >= line_.begin && partner < end && partner != line_.skipped;
        values[k] = exists ? line_.at<T>(from_.tile.r, partner) : static_cast<T>(math::not_a_number);
      }
#pragma unroll
      for (int k = 0; k < loads; ++k) {
        numbers += isnan(values[k]) ? 0 : 1;
        const bool reaches = from_.filter.strength(values[k]) >= cut;
        const unsigned lanes = __ballot_sync(whole_warp, reaches);
        if (reaches) queue[queue.tail + count_below(lanes)] = first + k * warp_size;
        queue.tail += __popc(lanes);
      }
    }
  }

 private:
  /// Each lane holds the maximum of one of 32 runs, or NaN once that has been read. Returns -1 at the end.
  __device__ int next_run(T cut) {
    while (true) {
      if (const unsigned lanes = __ballot_sync(whole_warp, maximum_ >= cut); lanes != 0) {
        const int lane = __ffs(static_cast<int>(lanes)) - 1;
        if (lane_index() == lane) maximum_ = static_cast<float>(math::not_a_number);
        return first_run_ + lane;
      }
      if ((first_run_ + warp_size) * run_length_ >= line_.end) return -1;
      first_run_ += warp_size;
      const int run = first_run_ + lane_index();
      maximum_ = run * run_length_ >= line_.end ? static_cast<float>(math::not_a_number)
                 : !has_maxima_
                     ? static_cast<float>(math::infinity)
                     : line_.at<float>(line_.is_column ? from_.maxima.of_columns : from_.maxima.of_rows, run);
    }
  }

  const ReducedTile& from_;
  const Line& line_;
  bool has_maxima_;
  int run_length_;
  int first_run_;
  float maximum_ = static_cast<float>(math::not_a_number);
};

/// Reads a line's marks, a group of 128 partners to a lane. A row's partners are queued in ascending order.
class MarkScan {
 public:
  __device__ MarkScan(const ScreenScratch& marks, const Line& line)
      : plane_(line.is_column ? marks.of_columns : marks.of_rows), line_(line), next_marks_(read(lane_index())) {}

  __device__ void fill(PartnerQueue& queue) {
    while (queue.wants_more()) {
      if (queue.tail == loaded_end_ && !load_groups()) return;
      queue.tail = lesser(loaded_end_, queue.tail + PartnerQueue::most_added);
      for (; position_ < lesser(own_end_, queue.tail); ++position_) queue[position_] = take_partner();
    }
  }

 private:
  __device__ Marks read(int group) const {
    return group * Marks::partners < line_.end ? plane_.at<Marks>(group, line_.own) : Marks{};
  }

  /// Gives each lane its next group, and the queue's positions for that group's partners.
  __device__ bool load_groups() {
    group_ += warp_size;
    if ((group_ - lane_index()) * Marks::partners >= line_.end) return false;
    marks_ = next_marks_;
    next_marks_ = read(group_ + warp_size);
    const int own = __popc(marks_.word[0]) + __popc(marks_.word[1]) + __popc(marks_.word[2]) + __popc(marks_.word[3]);
    if (__ballot_sync(whole_warp, own > 0) == 0) return true;
    int up_to_own = own;
    for (int step = 1; step < warp_size; step *= 2) {
      const int below = __shfl_up_sync(whole_warp, up_to_own, step);
      if (lane_index() >= step) up_to_own += below;
    }
    own_end_ = loaded_end_ + up_to_own;
    position_ = own_end_ - own;
    loaded_end_ += __shfl_sync(whole_warp, up_to_own, warp_size - 1);
    return true;
  }

  /// The bits lie as wgmma's accumulator spreads cells over threads; see Fragment in screening.cu.
  __device__ int partner_of(int word, int bit) const {
    return line_.is_column ? bit / 2 % 2 * 64 + word * 16 + bit % 2 * 8 + bit / 4 : bit / 2 * 8 + word * 2 + bit % 2;
  }

  __device__ int take_partner() {
    int partners[4];
    int least = Marks::partners;
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      const unsigned bit = __ffs(static_cast<int>(marks_.word[word])) - 1;
      partners[word] = marks_.word[word] != 0 ? partner_of(word, bit % warp_size) : Marks::partners;
      least = lesser(least, partners[word]);
    }
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      if (partners[word] == least) marks_.word[word] &= marks_.word[word] - 1;
    }
    return group_ * Marks::partners + least;
  }

  const Plane& plane_;
  const Line& line_;
  int group_ = lane_index() - warp_size;
  Marks marks_{};
  /// Read a turn ahead, which hides the wait for them.
  Marks next_marks_;
  int position_ = 0;
  int own_end_ = 0;
  int loaded_end_ = 0;
};

/// Calls visit(passes, partner, r) on the whole warp, until it has been shown every partner whose strength reaches the
/// cut, which it may raise. Lanes that do not pass still name a partner that exists. Returns TileScan::numbers.
template <class T, class Visit>
__device__ __forceinline__ int for_each_candidate(const ReducedTile& from, const Line& line, const T& cut,
                                                  Visit visit) {
  __shared__ std::uint16_t rings[reducer_warps][PartnerQueue::capacity];
  PartnerQueue queue{rings[threadIdx.x / warp_size]};
  const Screened& screened = from.screened;
  const auto visit_all = [&](auto fill, auto value_of) {
    for (fill(); queue.tail > queue.head; fill()) {
      __syncwarp();
      const int count = lesser(warp_size, queue.tail - queue.head);
      // Screening pads a tile with rows of zeros, which reach a cut below 0.
      const int queued = queue[queue.head + lesser(lane_index(), count - 1)];
      const int partner = lesser(queued, line.end - 1);
      queue.head += count;
      __syncwarp();
      const T r = value_of(partner, count);
      visit(lane_index() < count && queued == partner && from.filter.strength(r) >= cut, partner, r);
    }
  };
  if (sizeof(T) == 4 && screened.marks.counts != nullptr) {
    MarkScan scan(screened.marks, line);
    if (*screened.marks.counts <= screened.most_marks) {
      const void* own = (line.is_column ? screened.right : screened.left).row(line.own);
      const Operand& others = line.is_column ? screened.left : screened.right;
      visit_all(
          [&] { scan.fill(queue); },
          [&](int partner, int count) { return rescoring::correlate(own, others, partner, count, !line.is_column); });
      return 0;
    }
  }
  TileScan<T> scan(from, line);
  visit_all([&] { scan.fill(queue, cut); }, [&](int partner, int) { return line.at<T>(from.tile.r, partner); });
  return scan.numbers;
}

/// Student's p, and the lower bound on it that histograms go by. They are calls, so that kernels which never need them
/// keep their registers, and so that every kernel gives a pair the same bits.
__device__ __noinline__ inline double student_p(math::StudentTest student, double r, int n) {
  return student.p_value(r, n);
}

__device__ __noinline__ inline double least_student_p(math::StudentTest student, double r, int n) {
  return student.least_p_value(r, n);
}

}  // namespace corr::kernels

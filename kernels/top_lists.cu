#include <type_traits>

#include "candidates.cuh"

namespace corr::kernels {
namespace {

template <class Entry>
using RankOf = math::Rank<decltype(Entry::r)>;

template <class Entry>
__device__ RankOf<Entry> rank_of(const Entry& entry, int sign) {
  return {math::Filter{sign}.strength(entry.r), entry.col};
}

template <class Entry>
__device__ Entry* entries_of(const ListStore& lists, Index list) {
  return static_cast<Entry*>(lists.entries) + list * lists.capacity;
}

/// math::find_bar for a list that fits the warp's registers, with `Each` entries to a lane.
template <int Each, class Entry>
__device__ __forceinline__ RankOf<Entry> find_bar_in_registers(const Entry* entries, int size, int sign, int least,
                                                               int most) {
  RankOf<Entry> ranks[Each];
  // A bit for each of this lane's entries: those that exist, and those that may yet be the bar.
  unsigned present = 0;
#pragma unroll
  for (int k = 0; k < Each; ++k) {
    ranks[k] = rank_of(entries[lesser(k * warp_size + lane_index(), size - 1)], sign);
    present |= (k * warp_size + lane_index() < size ? 1U : 0U) << k;
  }
  unsigned open = present;
  // Pivots come from lanes all around the warp, so that a sorted list is not slow.
  for (int start = 0;; start += 13) {
    const unsigned lanes = __ballot_sync(whole_warp, open != 0);
    const int owner = (start + __ffs(static_cast<int>(__funnelshift_r(lanes, lanes, start))) - 1) % warp_size;
    RankOf<Entry> pivot = ranks[0];
#pragma unroll
    for (int k = 1; k < Each; ++k) {
      if ((open & -open) == 1U << k) pivot = ranks[k];
    }
    if (lane_index() == owner) open &= open - 1;
    pivot = {__shfl_sync(whole_warp, pivot.strength, owner), __shfl_sync(whole_warp, pivot.col, owner)};
    unsigned up_to_pivot = 0;
    int count = 0;
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      const bool counts = (present >> k & 1) != 0 && !pivot.before(ranks[k]);
      up_to_pivot |= (counts ? 1U : 0U) << k;
      count += __popc(__ballot_sync(whole_warp, counts));
    }
    if (count >= least && count <= most) return pivot;
    open &= count < least ? ~up_to_pivot : up_to_pivot;
  }
}

template <class Entry>
__device__ __noinline__ RankOf<Entry> find_bar(const Entry* entries, int size, int sign, int least, int most) {
  if (size <= warp_size) return find_bar_in_registers<1>(entries, size, sign, least, most);
  if (size <= 4 * warp_size) return find_bar_in_registers<4>(entries, size, sign, least, most);
  if (size <= 8 * warp_size) return find_bar_in_registers<8>(entries, size, sign, least, most);
  const auto rank_at = [=](int place) { return rank_of(entries[place], sign); };
  return math::find_bar(size, least, most, rank_at, [&](const RankOf<Entry>& pivot) {
    int count = 0;
    WarpTeam<>{}.for_loaded<8>(size, rank_at, [&](int, const auto& rank) { count += pivot.before(rank) ? 0 : 1; });
    return WarpTeam<>{}.sum(count);
  });
}

/// One list, while a warp works on it. All lanes hold the same state.
template <class Entry>
class WarpList {
 public:
  __device__ WarpList(const ListStore& lists, Index list, int sign)
      : entries_(entries_of<Entry>(lists, list)),
        sign_(sign),
        size_(lists.sizes[list]),
        bar_{static_cast<decltype(Entry::r)>(lists.bars[list].strength), lists.bars[list].col} {}

  __device__ auto cut() const { return bar_.strength; }

  /// Appends the entries of the lanes that offer one, if they come before the bar.
  __device__ void offer(bool offers, const Entry& entry, const ListStore& lists) {
    if (size_ + __popc(__ballot_sync(whole_warp, offers)) > lists.capacity) {
      raise_bar(lists.k, math::most_kept(lists.k));
    }
    size_ = append(offers && rank_of(entry, sign_).before(bar_), entry, size_);
  }

  /// Drops all but `least` to `most` of the strongest entries.
  __device__ void raise_bar(int least, int most) {
    if (size_ <= most) return;
    __syncwarp();
    bar_ = find_bar(entries_, size_, sign_, least, most);
    int kept = 0;
    for (int first = 0; first < size_; first += warp_size) {
      const Entry entry = entries_[lesser(first + lane_index(), size_ - 1)];
      __syncwarp();
      kept = append(first + lane_index() < size_ && !bar_.before(rank_of(entry, sign_)), entry, kept);
    }
    size_ = kept;
  }

  __device__ int size() const { return size_; }

  __device__ void store(const ListStore& lists, Index list) const {
    __syncwarp();
    if (lane_index() != 0) return;
    lists.sizes[list] = size_;
    lists.bars[list] = {bar_.strength, bar_.col};
    lists.cuts[list] = static_cast<float>(bar_.strength);
  }

 private:
  __device__ int append(bool appends, const Entry& entry, int size) {
    const unsigned lanes = __ballot_sync(whole_warp, appends);
    if (appends) entries_[size + count_below(lanes)] = entry;
    return size + __popc(lanes);
  }

  Entry* entries_;
  int sign_;
  int size_;
  RankOf<Entry> bar_;
};

__global__ void clear(ListStore lists, Index count, double floor) {
  const Index list = global_thread();
  if (list >= count) return;
  lists.sizes[list] = 0;
  lists.bars[list] = {floor, INT32_MAX};
  lists.cuts[list] = static_cast<float>(floor);
}

/// The first `rows` warps take the tile's rows, and the next `columns` its columns.
template <class T, class Entry>
__global__ void __launch_bounds__(reducer_threads, 3)
    offer(const __grid_constant__ ReducedTile from, const __grid_constant__ ListStore lists, int rows, Index of_rows,
          int columns, Index of_columns) {
  const auto warp = static_cast<int>(WarpTeam<>::index());
  if (warp >= rows + columns) return;
  const bool is_column = warp >= rows;
  const int own = is_column ? warp - rows : warp;
  const Line line{is_column, own, 0, static_cast<int>(is_column ? from.tile.rows : from.tile.columns),
                  from.tile.diagonal ? own : -1};
  const Index index = (is_column ? of_columns : of_rows) + own;
  WarpList<Entry> list(lists, index, from.filter.sign);
  auto cut = static_cast<T>(list.cut());
  bool changed = false;
  for_each_candidate(from, line, cut, [&](bool passes, int partner, T r) {
    const math::KeptPair pair = line.pair(from, partner, r);
    if constexpr (std::is_same_v<Entry, WideListEntry>) {
      list.offer(passes, {pair.r, pair.p, pair.col, pair.n}, lists);
    } else {
      list.offer(passes, {r, pair.col, pair.n}, lists);
    }
    cut = static_cast<T>(list.cut());
    changed = true;
  });
  if (!changed) return;
  // A higher bar spares the next tiles work, but raising it for every entry would cost more than that.
  if (list.size() > lists.k + lists.k / 4) list.raise_bar(lists.k, math::most_kept(lists.k));
  list.store(lists, index);
}

template <class Entry>
__global__ void trim(const __grid_constant__ ListStore lists, Index count, int sign) {
  const Index index = WarpTeam<>::index();
  if (index >= count) return;
  WarpList<Entry> list(lists, index, sign);
  list.raise_bar(lists.k, lists.k);
  list.store(lists, index);
}

/// A block sorts a list with a bitonic network, in shared memory if it fits. In this form of the network every exchange
/// puts the earlier entry first, so a list needs no padding to a power of two.
template <class Entry>
__global__ void sort(ListStore lists, int sign, bool in_shared) {
  extern __shared__ double storage[];
  const Index size = lists.sizes[blockIdx.x];
  Entry* const stored = entries_of<Entry>(lists, blockIdx.x);
  Entry* const entries = in_shared ? reinterpret_cast<Entry*>(storage) : stored;
  if (in_shared) BlockTeam{}.for_each(size, [&](Index place) { entries[place] = stored[place]; });
  __syncthreads();
  for (unsigned half = 1; half < size; half *= 2) {
    for (unsigned step = half; step > 0; step /= 2) {
      for (unsigned pair = threadIdx.x;; pair += blockDim.x) {
        const unsigned low = 2 * pair - (pair & (step - 1));
        const unsigned high = low ^ (step == half ? 2 * half - 1 : step);
        if (low >= size) break;
        if (high >= size) continue;
        const Entry first = entries[low];
        const Entry second = entries[high];
        if (!rank_of(second, sign).before(rank_of(first, sign))) continue;
        entries[low] = second;
        entries[high] = first;
      }
      __syncthreads();
    }
  }
  if (in_shared) BlockTeam{}.for_each(size, [&](Index place) { stored[place] = entries[place]; });
}

template <class Entry>
__global__ void read(ListStore lists, ListedPairs which, PValueWish p, math::KeptPair* out) {
  const Index index = which.begin + global_thread();
  if (index >= which.end) return;
  Index list = 0;
  for (Index past = which.lists; past - list > 1;) {
    const Index middle = (list + past) / 2;
    if (which.starts[middle] <= index) {
      list = middle;
    } else {
      past = middle;
    }
  }
  const Entry entry = entries_of<Entry>(lists, list)[index - which.starts[list]];
  math::KeptPair pair{entry.r, math::not_a_number, static_cast<int>(which.first_row + list), entry.col, entry.n};
  if constexpr (std::is_same_v<Entry, WideListEntry>) pair.p = entry.p;
  if (p.wanted) pair.p = student_p(p.student, pair.r, pair.n);
  out[index - which.begin] = pair;
}

}  // namespace

void clear_lists(const ListStore& lists, Index count, const math::Filter& filter, bool f64, cudaStream_t stream) {
  clear<<<ceil_div(count, reducer_threads), reducer_threads, 0, stream>>>(
      lists, count, f64 ? filter.floor<double>() : filter.floor<float>());
}

void offer_to_lists(const ReducedTile& from, const ListStore& lists, Index of_rows, Index of_columns,
                    cudaStream_t stream) {
  const int rows = of_rows >= 0 ? static_cast<int>(from.tile.rows) : 0;
  const int columns = of_columns >= 0 ? static_cast<int>(from.tile.columns) : 0;
  const auto kernel = from.tile.f64 ? offer<double, WideListEntry>
                      : lists.wide  ? offer<float, WideListEntry>
                                    : offer<float, NarrowListEntry>;
  kernel<<<ceil_div(rows + columns, reducer_warps), reducer_threads, shared_bytes_for(from), stream>>>(
      from, lists, rows, of_rows, columns, of_columns);
}

void finish_lists(const ListStore& lists, Index count, const math::Filter& filter, cudaStream_t stream) {
  constexpr Index most_shared_bytes = 48 * 1024;
  (lists.wide ? trim<WideListEntry>
              : trim<NarrowListEntry>)<<<ceil_div(count, reducer_warps), reducer_threads, 0, stream>>>(lists, count,
                                                                                                       filter.sign);
  const Index bytes = lists.k * static_cast<Index>(lists.wide ? sizeof(WideListEntry) : sizeof(NarrowListEntry));
  const bool in_shared = bytes <= most_shared_bytes;
  const Index threads = lesser<Index>(ceil_div(lists.k, 4 * warp_size), 16) * warp_size;
  (lists.wide ? sort<WideListEntry> : sort<NarrowListEntry>)<<<count, threads, in_shared ? bytes : 0, stream>>>(
      lists, filter.sign, in_shared);
}

void read_lists(const ListStore& lists, const ListedPairs& which, const PValueWish& p, math::KeptPair* out,
                cudaStream_t stream) {
  const Index blocks = ceil_div(which.end - which.begin, reducer_threads);
  (lists.wide ? read<WideListEntry> : read<NarrowListEntry>)<<<blocks, reducer_threads, 0, stream>>>(lists, which, p,
                                                                                                     out);
}

}  // namespace corr::kernels

#include "cpu/cpu_backend.hpp"

#include <optional>

#include "cpu/blas.hpp"
#include "cpu/block_grid.hpp"
#include "cpu/block_reducer.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/overlap.hpp"
#include "cpu/pair_method.hpp"
#include "model/function.hpp"
#include "model/neighbourhood.hpp"
#include "model/row_supplier.hpp"

namespace corr::cpu {
namespace {

template <class T>
std::unique_ptr<PairMethod<T>> make_method(const MethodSetup& setup) {
  if (setup.job.given != nullptr) return make_given_values<T>(setup);
  if (setup.job.supplier != nullptr) return make_overlap<T>(setup);
  switch (setup.job.method) {
    case Method::spearman:
      return make_spearman<T>(setup);
    case Method::kendall:
      return make_kendall<T>(setup);
    default:
      return setup.store.keeps_genotypes() ? make_genotype_moments<T>(setup) : make_moments<T>(setup);
  }
}

/// Everything that lives in the backend's memory.
template <class T>
struct Parts {
  Parts(const Job& job, const Plan& plan, void* memory)
      : workspace(plan, memory), grid(job, plan), store(job, plan, workspace) {
    const MethodSetup setup{job, store, workspace, grid.most_rows(), grid.most_columns()};
    method = make_method<T>(setup);
    reducers = make_reducers<T>(setup, plan);
    stride = padded<float>(grid.most_columns());
    const Index cells = grid.most_rows() * stride;
    r = workspace.per_worker<T>(cells);
    n = workspace.per_worker<std::int32_t>(cells);
    if (job.reduces() ? traits_of(job.method).p_values == math::PValues::in_tile : job.p_values) {
      p = workspace.per_worker<double>(cells);
    }
  }

  Workspace workspace;
  BlockGrid grid;
  RowStore store;
  std::unique_ptr<PairMethod<T>> method;
  BlockReducers<T> reducers;
  /// Each worker's block.
  Index stride;
  Arrays<T> r;
  Arrays<std::int32_t> n;
  Arrays<double> p;
};

/// Copies a square's upper triangle into the lower one.
template <class Value>
void mirror(MatrixView<Value> square) {
  constexpr Index strip = 16;
  if (square.data == nullptr) return;
  for (Index first = 0; first < square.rows; first += strip) {
    for (Index i = first; i < square.rows; ++i) {
      for (Index j = first; j < std::min(i, first + strip); ++j) square.row(i)[j] = square.row(j)[i];
    }
  }
}

template <class T>
class CpuBackend final : public Backend {
 public:
  CpuBackend(const Job& job, const Plan& plan, void* memory, ThreadPool& pool, Timeline& timeline)
      : job_(job), plan_(plan), parts_(job, plan, memory), near_(job), pool_(pool), timeline_(timeline) {}

  Completion load(const Panel& panel, const Source& source) override {
    Completion completion;
    const Pieces pieces = parts_.store.pieces(panel, source);
    const auto read = [this, panel, &source, pieces](Index index, int) {
      const Pieces::Piece piece = pieces[index];
      const auto timer = timeline_.measure(
          Phase::read, piece.rows.size() * parts_.store.bytes_of_values(source, piece.columns.size()));
      parts_.store.read(panel, source, piece);
    };
    if (job_.supplier != nullptr) {
      const auto timer = timeline_.measure(Phase::read);
      job_.supplier->fill(panel.rows, parts_.store.template room_of<T>(panel), plan_);
    }
    if (parts_.store.borrows_rows(source) || job_.supplier != nullptr) {
      prepare(completion, panel, source);
    } else {
      pool_.spawn(completion, pieces.count(), read,
                  [this, completion, panel, &source] { prepare(completion, panel, source); });
    }
    return completion;
  }

  PanelNotes notes(const Panel& panel) override { return parts_.store.notes(panel); }

  Completion correlate(const Tile& tile, BlockSink& sink) override {
    return for_each_block(tile, tile.left.rows, [this, &sink](const PairBlock<T>& block) { deliver(block, sink); });
  }

  Reducer& begin(const Reduction& reduction) override {
    BlockReducer<T>& reducer = *parts_.reducers.at(reduction.index());
    reducer.begin(reduction);
    std::optional<TileReducer>& of_tiles = reducers_.at(reduction.index());
    return of_tiles ? *of_tiles : of_tiles.emplace(*this, reducer);
  }

 private:
  /// Cuts tiles into the blocks that a BlockReducer takes.
  class TileReducer final : public Reducer {
   public:
    TileReducer(CpuBackend& backend, BlockReducer<T>& reducer) : backend_(backend), reducer_(reducer) {}

    Completion consume(const Tile& tile) override {
      return backend_.for_each_block(tile, reducer_.rows_of(tile), [this](const PairBlock<T>& block) {
        hide_distant_pairs(block, backend_.near_);
        reducer_.consume(block);
      });
    }
    std::vector<Index> merge() override { return reducer_.merge(backend_.pool_); }
    void read(Range values, const Take& take) override { reducer_.read(values, take, backend_.pool_); }

   private:
    CpuBackend& backend_;
    BlockReducer<T>& reducer_;
  };

  void prepare(const Completion& completion, const Panel& panel, const Source& source) {
    // Few enough values that they are still in the cache after the survey.
    const Index step = ceil_div(1 << 15, job_.observations() + 32);
    pool_.spawn(completion, panel.rows.pieces(step), [this, panel, &source, step](Index index, int worker) {
      const Range rows = panel.rows.piece(index, step);
      const auto timer =
          timeline_.measure(Phase::normalize, rows.size() * job_.observations() * bytes_of(source.info().type));
      if (job_.supplier != nullptr) {
        make_links(adjacency_map(job_), parts_.store.template room_of<T>(panel), panel.rows.begin, rows);
      }
      parts_.store.survey(panel, source, rows);
      for (Index row = rows.begin; row < rows.end; ++row) {
        parts_.method->prepare(parts_.store.place_of(panel, row), worker);
      }
    });
  }

  /// Computes the tile's blocks that hold any of `rows`, and has each one used on the thread that computed it.
  template <class Use>
  Completion for_each_block(const Tile& tile, Range rows, Use use) {
    Completion completion;
    std::vector<BlockGrid::Cell> cells = parts_.grid.cells(tile, rows, near_);
    const Index count = std::ssize(cells);
    pool_.spawn(completion, count, [this, completion, tile, cells = std::move(cells), use](Index index, int worker) {
      const PairBlock<T> block = block_at(tile, cells[index], worker, completion);
      compute(block);
      use(block);
    });
    return completion;
  }

  PairBlock<T> block_at(const Tile& tile, const BlockGrid::Cell& cell, int worker, const Completion& completion) const {
    const RowStore& store = parts_.store;
    const Range left{store.place_of(tile.left, cell.rows.begin), store.place_of(tile.left, cell.rows.end)};
    const Range right{store.place_of(tile.right, cell.columns.begin), store.place_of(tile.right, cell.columns.end)};
    const auto view_of = [&]<class Value>(const Arrays<Value>& arrays) {
      return MatrixView<Value>{arrays[worker], left.size(), right.size(), parts_.stride};
    };
    return {.rows = cell.rows,
            .columns = cell.columns,
            .left = left,
            .right = right,
            .diagonal = tile.diagonal && cell.rows == cell.columns,
            .gaps = store.any_gaps(left) || store.any_gaps(right),
            .observations = store.observations(),
            .r = view_of(parts_.r),
            .n = view_of(parts_.n),
            .p = view_of(parts_.p),
            .worker = worker,
            .completion = &completion};
  }

  void compute(const PairBlock<T>& block) const {
    const Index pairs = block.diagonal ? block.r.rows * (block.r.rows + 1) / 2 : block.r.rows * block.r.columns;
    const auto timer = timeline_.measure(Phase::multiply, 2 * pairs * block.observations);
    const bool needs_shared = block.gaps ? !parts_.store.keeps_genotypes() : job_.counts;
    if (needs_shared) parts_.store.count_shared(block.left, block.right, block.n);
    parts_.method->compute(block);
    apply_epilogue(job_, block);
  }

  void deliver(const PairBlock<T>& block, BlockSink& sink) const {
    if (block.diagonal) {
      mirror(block.r);
      mirror(block.p);
    }
    sink.write({.rows = block.rows,
                .columns = block.columns,
                .mirrored = job_.symmetric && !block.diagonal,
                .r = MatrixView<const T>(block.r),
                .n = job_.counts ? block.n : MatrixView<std::int32_t>{},
                .p = block.p});
  }

  const Job& job_;
  const Plan& plan_;
  SerialBlas serial_blas_;
  Parts<T> parts_;
  Neighbourhood near_;
  std::array<std::optional<TileReducer>, std::variant_size_v<Reduction>> reducers_;
  ThreadPool& pool_;
  Timeline& timeline_;
};

}  // namespace

Index backend_bytes(const Job& job, const Plan& plan) {
  return with_type(job.precision, [&]<class T>(T) { return Parts<T>(job, plan, nullptr).workspace.used(); });
}

std::unique_ptr<Backend> make_backend(const Job& job, const Plan& plan, void* memory, ThreadPool& pool,
                                      Timeline& timeline) {
  if (plan.product == Product::sgemm || plan.product == Product::dgemm) require_room_for_blas(plan.threads);
  return with_type(job.precision, [&]<class T>(T) -> std::unique_ptr<Backend> {
    return std::make_unique<CpuBackend<T>>(job, plan, memory, pool, timeline);
  });
}

}  // namespace corr::cpu

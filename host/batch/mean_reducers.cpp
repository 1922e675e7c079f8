#include "batch/mean_reducers.hpp"

#include <optional>

#include "cpu/block_grid.hpp"
#include "cpu/block_reducer.hpp"
#include "cpu/epilogue.hpp"
#include "run/memory_sink.hpp"

namespace corr {
namespace {

/// One tile at a time on the CPU, and no variables' values.
Plan plan_of_reducers(Plan plan, int threads) {
  plan.device = Device::cpu;
  plan.threads = threads;
  plan.panel_slots = 0;
  plan.tile_buffers = 1;
  return plan;
}

/// Everything that lives in their memory. Without any, it measures that.
template <class T>
struct ReducerParts {
  ReducerParts(const Job& job, const Plan& plan, void* memory)
      : workspace(plan, memory),
        grid(job, plan),
        no_rows(job, plan, workspace),
        reducers(cpu::make_reducers<T>({job, no_rows, workspace, grid.most_rows(), grid.most_columns()}, plan)) {
    const Index rows = std::min(plan.panel_rows, job.rows());
    const Index columns = std::min(plan.panel_rows, job.partners());
    tile = {workspace.take<T>(rows * columns), rows, columns};
  }

  cpu::Workspace workspace;
  cpu::BlockGrid grid;
  cpu::RowStore no_rows;
  cpu::BlockReducers<T> reducers;
  MatrixView<T> tile;
};

template <class T>
class ReducersOfType final : public MeanReducers, private BlockSink {
 public:
  ReducersOfType(const Job& job, const Plan& plan, ThreadPool& pool, Average average)
      : job_(job),
        plan_(plan_of_reducers(plan, pool.workers())),
        pool_(pool),
        average_(std::move(average)),
        near_(job),
        memory_(1, mean_reducers_bytes(job, plan, pool.workers())),
        parts_(job, plan_, memory_.data()) {}

  Reducer& begin(const Reduction& reduction) override {
    cpu::BlockReducer<T>& reducer = *parts_.reducers.at(reduction.index());
    reducer.begin(reduction);
    std::optional<OfTiles>& of_tiles = of_tiles_.at(reduction.index());
    return of_tiles ? *of_tiles : of_tiles.emplace(*this, reducer);
  }

 private:
  class OfTiles final : public Reducer {
   public:
    OfTiles(ReducersOfType& owner, cpu::BlockReducer<T>& reducer) : owner_(owner), reducer_(reducer) {}

    Completion consume(const Tile& tile) override {
      owner_.reduce(tile, reducer_);
      return {};
    }
    std::vector<Index> merge() override { return reducer_.merge(owner_.pool_); }
    void read(Range values, const Take& take) override { reducer_.read(values, take, owner_.pool_); }

   private:
    ReducersOfType& owner_;
    cpu::BlockReducer<T>& reducer_;
  };

  void write(const Block& block) override {
    place(block, parts_.tile, block.rows.begin % plan_.panel_rows, block.columns.begin % plan_.panel_rows);
  }

  void reduce(const Tile& tile, cpu::BlockReducer<T>& reducer) {
    average_(tile, *this);
    const std::vector<cpu::BlockGrid::Cell> cells = parts_.grid.cells(tile, reducer.rows_of(tile), near_);
    const Completion never_cancelled;
    pool_.for_each(std::ssize(cells), [&](Index index, int worker) {
      const auto [rows, columns] = cells[index];
      T* corner = &parts_.tile(rows.begin - tile.left.rows.begin, columns.begin - tile.right.rows.begin);
      const cpu::PairBlock<T> block{.rows = rows,
                                    .columns = columns,
                                    .left = {},
                                    .right = {},
                                    .diagonal = tile.diagonal && rows == columns,
                                    .observations = job_.observations(),
                                    .r = {corner, rows.size(), columns.size(), parts_.tile.row_stride},
                                    .worker = worker,
                                    .completion = &never_cancelled};
      cpu::apply_epilogue(job_, block);
      cpu::hide_distant_pairs(block, near_);
      reducer.consume(block);
    });
  }

  const Job& job_;
  const Plan plan_;
  ThreadPool& pool_;
  Average average_;
  Neighbourhood near_;
  Matrix<std::byte> memory_;
  ReducerParts<T> parts_;
  std::array<std::optional<OfTiles>, std::variant_size_v<Reduction>> of_tiles_;
};

}  // namespace

std::unique_ptr<MeanReducers> make_mean_reducers(const Job& job, const Plan& plan, ThreadPool& pool,
                                                 MeanReducers::Average average) {
  return with_type(job.precision, [&]<class T>(T) -> std::unique_ptr<MeanReducers> {
    return std::make_unique<ReducersOfType<T>>(job, plan, pool, std::move(average));
  });
}

Index mean_reducers_bytes(const Job& job, const Plan& plan, int threads) {
  return with_type(job.precision, [&]<class T>(T) {
    return ReducerParts<T>(job, plan_of_reducers(plan, threads), nullptr).workspace.used();
  });
}

}  // namespace corr

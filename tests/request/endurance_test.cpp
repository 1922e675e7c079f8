#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <corr/corr.hpp>
#include <corr/option_table.hpp>
#include <cstring>
#include <map>
#include <random>

#include "core/bytes.hpp"
#include "core/faults.hpp"
#include "formats/array/npy.hpp"
#include "support/require_gpu.hpp"
#include "support/scratch_folder.hpp"

// One job down each path of a request, from file to file on a warm engine: failed at each step, and run over and over.
namespace corr::testing {
namespace {

constexpr Index sample_variables = 44;
constexpr Index sample_observations = 24;

/// Options with their values. Each job writes out.npy unless it names another file.
const std::map<std::string, std::vector<std::string>> jobs_by_path{
    {"Reducers",
     {"input=x.npy density=0.2 sign=signed out=out.mtx.gz", "input=x.npy max_p=0.05 fields=row,col,p out=out.tsv",
      "input=x.npy summary=degree,mean-z threshold=0.3 out=out.tsv", "input=gaps.npy within=5 fdr=0.2"}},
    {"Batches",
     {"input=stack.npy upper=yes p_values=p.npy", "input=gaps.npy window=12 step=5 min_overlap=4 counts=n.npy",
      "input=x.npy input=gaps.npy method=kendall", "input=stack.npy mean=fisher-z method=spearman",
      "input=x.npy input=gaps.npy mean=r top_k=2", "input=x.npy window=20 half_life=8 step=4"}},
    {"Formats",
     {"input=counts.mtx", "input=cells normalize=median transform=log2p1 top_k=3", "input=bytes.npy",
      "input=g.bed within=9kb out=out.tsv", "input=bold.nii summary=mean out=out.nii.gz",
      "input=cells.h5ad normalize=median", "input=cells.h5ad layer=dense",
      "input=rest.dtseries.nii out=out.dconn.nii"}},
    {"Preparation",
     {"input=gaps.npy weights=weights.npy observations=^3 counts=n.npy",
      "input=x.npy transform=diff top_variance=20 query=0-20", "input=gaps.npy regress=x2.npy detrend=1 p_values=p.npy",
      "input=gaps.npy missing=mean method=bicor max_outliers=0.1"}},
    {"Functions",
     {"input=x.npy adjacency=signed distance=yes upper=yes", "input=x.npy tom=unsigned top_k=2",
      "input=x.npy shrink=ledoit-wolf partial=yes", "input=gaps.npy repair=yes"}}};

template <class T>
std::string bytes_of_values(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::string npy_of(const std::vector<T>& values, std::string_view descr, std::string_view shape) {
  return make_npy_header(descr, shape) + bytes_of_values(values);
}

std::vector<float> positive_values(Index count) {
  std::mt19937_64 random(count);
  std::lognormal_distribution<float> distribution;
  std::vector<float> values(count);
  for (float& value : values) value = distribution(random);
  return values;
}

/// `line` has {0} for the index, and {1} for a thousand times that.
std::string numbered_lines(Index count, std::string_view line) {
  std::string text;
  for (Index index = 1; index <= count; ++index) text += fmt::format(fmt::runtime(line), index, 1000 * index);
  return text;
}

std::string sparse_counts() {
  std::string entries;
  Index cell = 0;
  for (const float value : positive_values(sample_variables * sample_observations)) {
    const auto [row, column] = std::div(cell++, sample_observations);
    if (value >= 1) entries += fmt::format("{} {} {}\n", row + 1, column + 1, static_cast<int>(value));
  }
  return fmt::format("%%MatrixMarket matrix coordinate integer general\n{} {} {}\n{}", sample_variables,
                     sample_observations, std::ranges::count(entries, '\n'), entries);
}

/// NIfTI-1: a line of float32 voxels, with a volume for each observation.
std::string nifti_of(const std::vector<float>& values) {
  std::string header(352, '\0');
  const auto put = [&](std::size_t offset, const auto& field) { std::memcpy(&header[offset], &field, sizeof field); };
  put(0, std::int32_t{348});
  put(40, std::array<std::int16_t, 8>{4, sample_variables, 1, 1, sample_observations, 1, 1, 1});
  put(70, std::array<std::int16_t, 2>{16, 32});
  put(76, std::array<float, 9>{1, 1, 1, 1, 1, 1, 1, 1, 352});
  put(344, "n+1");
  return header + bytes_of_values(values);
}

void write_sample_inputs(const ScratchFolder& folder) {
  const std::string shape = fmt::format("{}, {}", sample_variables, sample_observations);
  std::vector<float> values = positive_values(sample_variables * sample_observations);
  folder.write("x.npy", npy_of(values, "'<f4'", "(" + shape + ")"));
  folder.write("stack.npy", npy_of(positive_values(3 * std::ssize(values)), "'<f4'", "(3, " + shape + ")"));
  folder.write("weights.npy",
               npy_of(positive_values(sample_observations), "'<f4'", fmt::format("({},)", sample_observations)));
  folder.write("x2.npy",
               npy_of(positive_values(2 * sample_observations), "'<f4'", fmt::format("({}, 2)", sample_observations)));
  folder.write("bold.nii", nifti_of(values));
  std::vector<std::uint8_t> bytes;
  bytes.reserve(values.size());
  for (const float value : values) bytes.push_back(static_cast<std::uint8_t>(std::fmod(1000 * value, 256)));
  folder.write("bytes.npy", npy_of(bytes, "'|u1'", "(" + shape + ")"));
  for (std::size_t cell = 5; cell < values.size(); cell += 97) values[cell] = NAN;
  folder.write("gaps.npy", npy_of(values, "'<f4'", "(" + shape + ")"));

  folder.write("g.bed", "\x6c\x1b\x01" + bytes_of_values(bytes).substr(0, bytes.size() / 4));
  folder.write("g.bim", numbered_lines(sample_variables, "1\trs{0}\t0\t{1}\tA\tG\n"));
  folder.write("g.fam", numbered_lines(sample_observations, "f s{0} 0 0 0 -9\n"));
  std::filesystem::create_directory(folder.path("cells"));
  for (const char* name : {"counts.mtx", "cells/matrix.mtx"}) folder.write(name, sparse_counts());
  folder.write("cells/features.tsv", numbered_lines(sample_variables, "id{0}\tgene{0}\tGene Expression\n"));
  folder.write("cells/barcodes.tsv", numbered_lines(sample_observations, "cell{0}\n"));
  for (const std::string name : {"cells.h5ad", "rest.dtseries.nii"}) {
    std::filesystem::copy_file(CORR_SOURCE_DIR "/tests/request/samples/" + name, folder.path(name));
  }
}

class Endurance : public ::testing::TestWithParam<std::tuple<Device, std::string>> {
 protected:
  /// Names and contents.
  using Written = std::map<std::string, std::string>;

  void SetUp() override {
    if (std::get<Device>(GetParam()) == Device::gpu) require_gpu();
    write_sample_inputs(inputs_);
  }

  static const std::vector<std::string>& jobs() { return jobs_by_path.at(std::get<std::string>(GetParam())); }

  [[nodiscard]] Request request_for(const std::string& job) const {
    Request request{.options = {.device = std::get<Device>(GetParam())}};
    std::istringstream words("out=out.npy " + job);
    for (std::string name, value; std::getline(words >> std::ws, name, '=') >> value;) {
      const Option::Takes takes = std::ranges::find(request_options(), name, &Option::name)->takes;
      if (takes == Option::Takes::data) value = inputs_.path(value);
      if (takes == Option::Takes::path) value = outputs_.path(value);
      set_option(request, name, value);
    }
    return request;
  }

  /// Empties the folder of outputs.
  [[nodiscard]] Written take_outputs() const {
    Written written;
    for (const std::string& name : outputs_.names()) {
      written[name] = outputs_.read(name);
      std::filesystem::remove(outputs_.path(name));
    }
    return written;
  }

  Written result_of(const std::string& job, std::optional<Coverage> validate = {}) {
    Request request = request_for(job);
    request.validate = validate;
    gpu_allocations += engine_.run(request).gpu_allocations;
    return take_outputs();
  }

  /// Makes the job's nth operation fail. False if it has fewer.
  bool fails_at(Index nth, const std::string& job) {
    const Request request = request_for(job);
    std::string message;
    faults::arm(nth);
    try {
      engine_.run(request);
    } catch (const Error& error) {
      message = error.what();
    }
    const bool struck = faults::countdown.exchange(0) <= 0;
    EXPECT_EQ(!message.empty(), struck) << message;
    EXPECT_EQ(message.find('\n'), std::string::npos) << message;
    EXPECT_EQ(take_outputs().empty(), struck);
    return struck;
  }

  Index gpu_allocations = 0;

 private:
  ScratchFolder inputs_;
  ScratchFolder outputs_;
  Engine engine_{{.threads = 2}};
};

TEST_P(Endurance, EachFailedOperationGivesOneErrorLeavesNoFileAndSpoilsNoLaterJob) {
  for (const std::string& job : jobs()) {
    const Written right = result_of(job, Coverage::full);
    Index nth = 1;
    for (; !HasFailure(); ++nth) {
      SCOPED_TRACE(fmt::format("{}, failing at operation {}", job, nth));
      if (!fails_at(nth, job)) break;
      EXPECT_TRUE(result_of(job) == right);
    }
    EXPECT_GT(nth, 2) << job;
  }
}

Index resident_memory() {
  Index mapped = 0;
  Index resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

Index count_entries(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

TEST_P(Endurance, RepeatedJobsGiveTheSameBytesAndKeepMemoryFilesAndThreadsFlat) {
  std::vector<Written> first;
  for (const std::string& job : jobs()) first.push_back(result_of(job, Coverage::full));
  const auto run_rounds = [&](std::size_t rounds) {
    for (std::size_t call = 0; call < rounds * first.size(); ++call) {
      const std::size_t job = call % first.size();
      ASSERT_TRUE(result_of(jobs()[job]) == first[job]) << jobs()[job];
    }
  };
  run_rounds(5);
  gpu_allocations = 0;
  [[maybe_unused]] const Index memory = resident_memory();
  const Index files = count_entries("/proc/self/fd");
  const Index threads = count_entries("/proc/self/task");
  run_rounds(40);
  EXPECT_EQ(gpu_allocations, 0);
  EXPECT_EQ(count_entries("/proc/self/fd"), files);
  // A thread that has been joined may stay listed for a moment.
  EXPECT_LT(count_entries("/proc/self/task"), threads + 10);
  // Sanitizers hold on to freed memory.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  EXPECT_LT(resident_memory() - memory, 4 * mib);
#endif
}

std::string name_of_device_and_path(const ::testing::TestParamInfo<Endurance::ParamType>& info) {
  return (std::get<Device>(info.param) == Device::gpu ? "Gpu" : "Cpu") + std::get<std::string>(info.param);
}

INSTANTIATE_TEST_SUITE_P(All, Endurance,
                         ::testing::Combine(::testing::Values(Device::cpu, Device::gpu),
                                            ::testing::Values("Reducers", "Batches", "Formats", "Preparation",
                                                              "Functions")),
                         name_of_device_and_path);

}  // namespace
}  // namespace corr::testing

#include "formats/heatmap/heatmap.hpp"

#include <gtest/gtest.h>
#include <png.h>

#include "core/bytes.hpp"
#include "files/output_file.hpp"
#include "formats/heatmap/captions.hpp"
#include "formats/heatmap/figure.hpp"
#include "formats/heatmap/scene.hpp"
#include "formats/text/named_variables.hpp"
#include "support/scratch_folder.hpp"

namespace corr::testing {
namespace {

using heatmap::Colour;
using heatmap::colour_of;
using heatmap::typeset;

std::string png_of(const Job& job, const CellValue& value, Index side = 64, int threads = 0) {
  const ScratchFolder folder;
  ThreadPool pool(threads);
  Heatmap picture(job, HeatmapOrder::grouped, pool);
  send_tiles(picture, job, value, side, pool);
  OutputFile file(folder.path("r.png"));
  picture.finish(file);
  file.commit();
  return folder.read("r.png");
}

std::vector<Colour> pixels_of(const std::string& png) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  EXPECT_NE(png_image_begin_read_from_memory(&image, png.data(), png.size()), 0);
  image.format = PNG_FORMAT_RGB;
  std::vector<Colour> pixels(std::size_t{image.width} * image.height);
  EXPECT_NE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr), 0);
  return pixels;
}

TEST(Heatmap, PaintsEachCellInItsColour) {
  const MemorySource source = variables(3, {"Süd", std::string(100000, 'w'), "\x1b\xff"});
  const Job job = job_of(source, source);
  const auto pixels = pixels_of(png_of(job, [](Index i, Index j) {
    return i == 2 || j == 2 ? NAN : i == j ? 1 : -0.5F;
  }));
  const auto cells_of = [&](Colour colour) {
    return std::lround(std::count(pixels.begin(), pixels.end(), colour) / 25600.0);
  };
  EXPECT_EQ(cells_of(colour_of(1)), 2);
  EXPECT_EQ(cells_of(colour_of(-0.5)), 2);
  EXPECT_EQ(cells_of(heatmap::nan_colour), 5);
  EXPECT_LE(std::ssize(pixels), heatmap::most_pixels(job));
}

TEST(Heatmap, DrawsEveryShapeEvenOfNothingButNaN) {
  for (const auto& [rows, columns] : {std::pair{1, 1}, {1, 129}, {1001, 1}, {2, 1500}}) {
    const MemorySource left = variables(rows);
    const MemorySource right = variables(columns);
    const auto pixels = pixels_of(png_of(job_of(left, right), [](Index, Index) { return NAN; }));
    EXPECT_GT(std::count(pixels.begin(), pixels.end(), heatmap::nan_colour), 400 * 400) << rows << " x " << columns;
  }
}

TEST(Heatmap, HasTheSameBytesForAnyTilesAndThreads) {
  const Matrix<double> data = interleaved_groups(2100, 20, 5);
  const MemorySource source(data, "x");
  const Job job = job_of(source, source);
  const auto value = [](Index i, Index j) { return static_cast<float>(i * j % 1999 - 999) / 1000; };
  EXPECT_TRUE(png_of(job, value, 2100, 0) == png_of(job, value, 97, 4));
}

TEST(Heatmap, LeavesMostOfASmallBudgetToTheJob) {
  const MemorySource source = variables(100000);
  EXPECT_LT(Heatmap::bytes_needed(job_of(source, source)), 28 * mib);
}

TEST(HeatmapScale, DivergesFromGreyAndSaturates) {
  EXPECT_EQ(colour_of(0), (Colour{247, 247, 247}));
  EXPECT_GT(colour_of(0.5)[0], colour_of(0.5)[2]);
  EXPECT_LT(colour_of(-0.5)[0], colour_of(-0.5)[2]);
  EXPECT_EQ(colour_of(INFINITY), colour_of(1));
  EXPECT_EQ(colour_of(-7), colour_of(-1));
}

TEST(HeatmapCaptions, SayWhatIsShown) {
  MemorySource source = variables(7129);
  source.edit_info().name = "data/genes.gct";
  Job job = job_of(source, source);
  EXPECT_EQ(heatmap::subtitle_of(job, HeatmapOrder::input),
            "genes.gct: 7,129 variables, 5 observations, in input order");
  EXPECT_EQ(heatmap::tick_text(job, -1, {}), "−1");
  job.fisher_z = true;
  EXPECT_EQ(heatmap::title_of(job), "Pearson correlation, Fisher z");
  EXPECT_EQ(heatmap::tick_text(job, -1, {-1.5, 1.5}), "≤ −1.5");
  EXPECT_EQ(heatmap::cell_text(-0.001, 1), "0.00");
  EXPECT_EQ(heatmap::cell_text(-0.00031, 0.001), "−0.00031");
}

TEST(HeatmapType, HasLettersBeyondAsciiAndKeepsTheEndsOfLongNames) {
  EXPECT_NE(typeset("β", 18, 100).coverage, typeset("Ж", 18, 100).coverage);
  const std::string stem(80, 'x');
  EXPECT_LE(typeset(stem, 18, 100).width, 100);
  EXPECT_NE(typeset(stem + "1", 18, 100).coverage, typeset(stem + "2", 18, 100).coverage);
}

}  // namespace
}  // namespace corr::testing

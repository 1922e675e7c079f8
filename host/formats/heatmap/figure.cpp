#include "formats/heatmap/figure.hpp"

#include <cmath>

#include "formats/heatmap/captions.hpp"

namespace corr::heatmap {
namespace {

constexpr Colour ink{30, 30, 34};
constexpr Colour pale_ink{95, 95, 102};

// Lengths are in pixels.
constexpr Index margin = 32;
constexpr Index gap = 8;
constexpr Index heading_height = 88;
constexpr Index legend_width = 190;
constexpr Index most_name_width = 260;
constexpr Index most_heading_width = 1200;
constexpr Index most_names = 128;

/// How long the plot is along an axis. Cells with names are all equally large.
Index extent_for(Index variables) {
  if (variables > most_names) return variables > resolution / 4 ? resolution : resolution / variables * variables;
  return variables * std::clamp<Index>(resolution / variables, 14, std::max<Index>(64, 480 / variables));
}

/// One side of the plot: where its cells lie, and what is written along it.
struct Axis {
  Axis(const SourceInfo& info, const Order& order, bool with_source)
      : cells(std::min(info.rows, resolution)), extent(extent_for(info.rows)) {
    if (info.rows > most_names) {
      labels.push_back(typeset(axis_caption(info, with_source), 18, extent));
    } else {
      const float size = std::min(18.0F, 0.85F * static_cast<float>(cell(0).size()));
      for (const Index variable : order) {
        const std::string name = info.variable_names.empty() ? std::to_string(variable) : info.variable_names[variable];
        labels.push_back(typeset(name, size, most_name_width));
      }
    }
    for (const Lettering& label : labels) widest = std::max(widest, label.width);
  }

  [[nodiscard]] Range span() const { return {start, start + extent}; }
  [[nodiscard]] Range cell(Index index) const {
    return {start + index * extent / cells, start + (index + 1) * extent / cells};
  }
  [[nodiscard]] Index label_middle(Index index) const {
    return start + (2 * index + 1) * extent / (2 * std::ssize(labels));
  }
  [[nodiscard]] bool named() const { return cells <= most_names; }
  [[nodiscard]] bool labels_fit_lengthwise() const { return !named() || widest + gap <= extent / cells; }

  Index cells;
  Index extent;
  Index start = 0;
  /// A name for each cell, or one caption.
  std::vector<Lettering> labels;
  Index widest = 0;
};

void draw_row_labels(Canvas& canvas, const Axis& rows, Index right) {
  for (Index i = 0; i < std::ssize(rows.labels); ++i) {
    const Lettering& label = rows.labels[i];
    if (rows.named()) {
      canvas.write(label, right - label.width, rows.label_middle(i), ink);
    } else {
      canvas.write_upwards(label, right - label.height / 2, rows.label_middle(i) - label.width / 2, ink);
    }
  }
}

void draw_column_labels(Canvas& canvas, const Axis& columns, Index top) {
  for (Index i = 0; i < std::ssize(columns.labels); ++i) {
    const Lettering& label = columns.labels[i];
    if (columns.labels_fit_lengthwise()) {
      canvas.write(label, columns.label_middle(i) - label.width / 2, top + label.height / 2, ink);
    } else {
      canvas.write_upwards(label, columns.label_middle(i), top, ink);
    }
  }
}

/// Writes all values into their cells, or none if one does not fit.
void draw_values(Canvas& canvas, const Axis& rows, const Axis& columns, const Grid& grid) {
  const Index height = rows.cell(0).size();
  const Index width = columns.cell(0).size();
  if (height < 18 || width < 40) return;
  const float size = std::min({20.0F, 0.28F * static_cast<float>(width), 0.6F * static_cast<float>(height)});
  const std::span values(grid.values.data(), rows.cells * columns.cells);
  std::vector<Lettering> texts;
  for (const double value : values) {
    texts.push_back(typeset(cell_text(value, grid.scale.limit()), size, most_name_width));
    if (texts.back().width >= width) return;
  }
  for (Index i = 0; i < std::ssize(texts); ++i) {
    canvas.write(texts[i], columns.cell(i % columns.cells).begin + (width - texts[i].width) / 2,
                 rows.label_middle(i / columns.cells), std::abs(grid.scale.shade_of(values[i])) > 0.6 ? white : ink);
  }
}

void draw_cells(Canvas& canvas, const Axis& rows, const Axis& columns, const Grid& grid) {
  const Index rule = std::min(rows.cell(0).size(), columns.cell(0).size()) >= 24 ? 1 : 0;
  for (Index i = 0; i < rows.cells; ++i) {
    for (Index j = 0; j < columns.cells; ++j) {
      const Range xs = columns.cell(j);
      const Range ys = rows.cell(i);
      canvas.fill({xs.begin + (j > 0 ? rule : 0), xs.end}, {ys.begin + (i > 0 ? rule : 0), ys.end},
                  colour_of(grid.scale.shade_of(grid.values(i, j))));
    }
  }
  canvas.frame(columns.span(), rows.span(), pale_ink);
}

void draw_legend(Canvas& canvas, const Job& job, const Scale& scale, Index left, Index top) {
  constexpr Index half_bar = 160;
  const Range xs{left, left + 26};
  const Index zero = top + 36 + half_bar;
  const auto label = [&](const std::string& text, Index x, Index y) {
    canvas.write(typeset(text, 18, 120), x, y, ink);
  };
  label(symbol_of(job), xs.begin, top + 10);
  for (Index step = -half_bar; step <= half_bar; ++step) {
    const double shade = static_cast<double>(step) / half_bar;
    const Range ys{zero - step, zero - step + 1};
    canvas.fill(xs, ys, colour_of(shade));
    if (step % (half_bar / 2) != 0) continue;
    canvas.fill({xs.end, xs.end + 6}, ys, pale_ink);
    label(tick_text(job, shade, scale), xs.end + 10, ys.begin);
  }
  canvas.frame(xs, {zero - half_bar, zero + half_bar + 1}, pale_ink);
  const Range key{zero + half_bar + 28, zero + half_bar + 28 + xs.size()};
  canvas.fill(xs, key, nan_colour);
  canvas.frame(xs, key, pale_ink);
  label("NaN", xs.end + 10, (key.begin + key.end) / 2);
}

}  // namespace

Canvas draw_figure(const Job& job, HeatmapOrder order, const Grid& grid) {
  Axis rows(job.left->info(), grid.rows, !job.symmetric);
  Axis columns(job.right->info(), grid.columns, !job.symmetric);
  rows.start = margin + heading_height;
  columns.start = margin + (rows.named() ? rows.widest : rows.labels.front().height) + gap;
  const Index footer = columns.labels_fit_lengthwise() ? columns.labels.front().height : columns.widest;
  const Lettering title = typeset(title_of(job), 30, most_heading_width);
  const Lettering subtitle = typeset(subtitle_of(job, order), 18, most_heading_width);
  const Index heading_width = std::max(title.width, subtitle.width);

  Canvas canvas(std::max(columns.span().end + legend_width, columns.start + heading_width + margin),
                rows.span().end + gap + footer + margin);
  canvas.write(title, columns.start - 3, margin + 16, ink);
  canvas.write(subtitle, columns.start - 2, margin + 56, pale_ink);
  draw_cells(canvas, rows, columns, grid);
  draw_values(canvas, rows, columns, grid);
  draw_row_labels(canvas, rows, columns.start - gap);
  draw_column_labels(canvas, columns, rows.span().end + gap);
  draw_legend(canvas, job, grid.scale, columns.span().end + margin, rows.start);
  return canvas;
}

Index most_pixels(const Job& job) {
  constexpr Index surround = 2 * margin + gap + most_name_width;
  return (surround + std::max(extent_for(job.partners()) + legend_width, most_heading_width)) *
         (surround + heading_height + extent_for(job.rows()));
}

}  // namespace corr::heatmap

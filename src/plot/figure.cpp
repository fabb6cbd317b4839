#include "plot/figure.hpp"

#include <fmt/format.h>

namespace windward {
namespace {

constexpr int left = 110;
constexpr int top = 46;
constexpr int tick_length = 5;

void outline(Canvas& canvas, Point from, Point to) {
  const std::array<Point, 5> corners{from, {to.x, from.y}, to, {from.x, to.y}, from};
  for (int i = 0; i < 4; ++i) canvas.line(corners[i], corners[i + 1]);
}

/// On the left (side -1) or right (side 1) of the line at `x`.
void upright_axis(Canvas& canvas, double x, int height, int side, const Scale& scale) {
  for (const auto& [value, label] : scale.ticks(std::max(height / 50, 3))) {
    const double y = std::round(top - 1 + (height + 1) * (1 - scale.fraction(value)));
    canvas.line({x, y}, {x + side * tick_length, y});
    canvas.text({x + side * (tick_length + 4), y}, label, side < 0 ? 1 : 0);
  }
}

void level_axis(Canvas& canvas, double y, int width, const Scale& scale) {
  for (const auto& [value, label] : scale.ticks(std::max(width / 90, 2))) {
    const double x = std::round(left - 1 + (width + 1) * scale.fraction(value));
    canvas.line({x, y}, {x, y + tick_length});
    canvas.text({x, y + tick_length + 12}, label, 0.5);
  }
}

void draw_map(Canvas& canvas, const Frame& frame, const View& view, const Scale& scale) {
  constexpr Colour not_finite{220, 30, 30};
  const auto [width, height] = view.size;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Extent& bin = frame.bins[(2 * y + 1) * view.bins[1] / (2 * height) * view.bins[0] +
                                     (2 * x + 1) * view.bins[0] / (2 * width)];
      canvas.paint(left + x, top + height - 1 - y,
                   bin.count == 0 ? not_finite : colour_of(scale.fraction(bin.mean)));
    }
  }

  constexpr int bar_width = 18;
  const int bar = left + width + 26;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < bar_width; ++x)
      canvas.paint(bar + x, top + height - 1 - y, colour_of((y + 0.5) / height));
  }
  outline(canvas, {bar - 1.0, top - 1.0}, {1.0 * bar + bar_width, 1.0 * top + height});
  upright_axis(canvas, bar + bar_width, height, 1, scale);
  canvas.text({bar + bar_width / 2.0, top - 18.0}, "q", 0.5);
}

/// Where many cells share a pixel, it shows their whole range.
void draw_curve(Canvas& canvas, const Frame& frame, const View& view, const Scale& scale) {
  std::optional<Point> last;
  for (Index i = 0; i < view.bins[0]; ++i) {
    const Extent& bin = frame.bins[i];
    const auto at = [&](double value) {
      return Point{
          left - 0.5 +
              view.size[0] * (static_cast<double>(i) + 0.5) / static_cast<double>(view.bins[0]),
          top + (view.size[1] - 1) * (1 - scale.fraction(value))};
    };
    if (bin.count > 0) {
      canvas.line(last.value_or(at(bin.mean)), at(bin.mean), colour_of(0.3), 2);
      canvas.line(at(bin.least), at(bin.most), colour_of(0.3), 2);
    }
    last = bin.count > 0 ? std::optional(at(bin.mean)) : std::nullopt;
  }
}

}  // namespace

Scale Scale::around(const Extent& values, bool logarithmic) {
  if (logarithmic) {
    const double high = values.most > 0 ? values.most : 1;
    return {std::max(std::min(values.least_positive, high / 10), std::max(high * 1e-12, 1e-320)),
            std::max(high, 1e-319), true};
  }
  if (values.count == 0) return {};
  // Round-off on a uniform field is not worth the whole scale.
  const double size = std::max(std::abs(values.least), std::abs(values.most));
  if (values.most / 2 - values.least / 2 > std::max(1e-10 * size, 1e-300))
    return {values.least, values.most};
  const double margin = size > 1e-290 ? size / 2 : 1;
  return {std::max(values.least - margin, -1.79e308), std::min(values.most + margin, 1.79e308)};
}

double Scale::fraction(double value) const {
  // Halving keeps differences finite.
  const auto mapped = [&](double v) { return logarithmic ? std::log(v) : v / 2; };
  return (mapped(std::clamp(value, low, high)) - mapped(low)) / (mapped(high) - mapped(low));
}

std::vector<std::pair<double, std::string>> Scale::ticks(int most) const {
  const bool decades = logarithmic && high >= 100 * low;
  const double from = decades ? std::log10(low) : low;
  const double to = decades ? std::log10(high) : high;
  const double least_step = std::max(to / most - from / most, decades ? 1.0 : 1e-305);
  double step = std::pow(10, std::floor(std::log10(least_step)));
  step *= least_step <= step ? 1 : least_step <= 2 * step ? 2 : least_step <= 5 * step ? 5 : 10;
  const int digits =
      decades ? 1
              : static_cast<int>(std::clamp(
                    std::log10(std::max(std::abs(from), std::abs(to)) / step) + 2, 5.0, 15.0));

  std::vector<std::pair<double, std::string>> result;
  const double first = std::ceil(from / step - 1e-9);
  for (int i = 0; i <= most && (first + i) * step <= to + 1e-9 * step; ++i) {
    const double value = decades ? std::pow(10, (first + i) * step) : (first + i) * step + 0.0;
    result.emplace_back(value, fmt::format("{:.{}g}", value, digits));
  }
  return result;
}

Canvas draw(const Frame& frame, const View& view, const Scale& scale) {
  const auto [width, height] = view.size;
  const Grid& grid = view.grid;
  const bool curve = grid.dimensions == 1;
  Canvas canvas(left + width + (curve ? 40 : 150), top + height + 56);
  curve ? draw_curve(canvas, frame, view, scale) : draw_map(canvas, frame, view, scale);

  const auto along = [&](int axis) {
    return Scale{grid.coordinate(axis, 0, true), grid.coordinate(axis, grid.cells[axis], true)};
  };
  outline(canvas, {left - 1.0, top - 1.0}, {1.0 * left + width, 1.0 * top + height});
  level_axis(canvas, top + height, width, along(view.axes[0]));
  upright_axis(canvas, left - 1, height, -1, curve ? scale : along(view.axes[1]));
  canvas.text({left + width / 2.0, top + height + 40.0}, axis_names[view.axes[0]], 0.5);
  canvas.text({16, top + height / 2.0}, curve ? "q" : axis_names[view.axes[1]], 0.5);

  std::string title = fmt::format("t = {:g}, step {}", frame.record.time, frame.record.step);
  const int cut = 3 - view.axes[0] - view.axes[1];
  if (grid.dimensions == 3)
    title += fmt::format(", {} = {:g}", axis_names[cut], grid.coordinate(cut, view.cells.lo[cut]));
  canvas.text({left + width / 2.0, top - 22.0}, title, 0.5);
  return canvas;
}

}  // namespace windward

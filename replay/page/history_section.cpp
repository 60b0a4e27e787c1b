#include <cmath>

#include "replay/page/sections.hpp"

namespace clr {
namespace {

using Point = BufferHistory::Point;
using Series = std::pair<const char*, std::function<double(const Point&)>>;

constexpr double plot_width = 300;
constexpr double plot_height = 100;

/// Each series is a line with the class of its name. A value that is not finite leaves a gap.
Markup plot_markup(const std::vector<Point>& points, const std::vector<Series>& all, double lowest) {
  double low = lowest;
  double high = lowest;
  for (const auto& [name, value_of] : all) {
    for (const Point& point : points) {
      low = std::fmin(low, value_of(point));
      high = std::fmax(high, value_of(point));
    }
  }
  const auto launches = static_cast<double>(std::max<uint64_t>(points.back().launch - points.front().launch, 1));
  Markup lines;
  Markup keys;
  for (const auto& [name, value_of] : all) {
    std::string path;
    bool is_drawing = false;
    for (const Point& point : points) {
      const double value = value_of(point);
      const double x = plot_width * static_cast<double>(point.launch - points.front().launch) / launches;
      const double y = plot_height * (high > low ? (high / 2 - value / 2) / (high / 2 - low / 2) : 1);
      // The step of no length shows a point that has no neighbour.
      if (std::isfinite(value)) path += formatted("{}{:.1f} {:.1f}h0", is_drawing ? "L" : "M", x, y);
      is_drawing = std::isfinite(value);
    }
    lines += markup(R"(<path class="{}" d="{}"/>)", name, Markup{path});
    keys += markup(R"(<span class="key"><i class="{0}"></i>{0}</span>)", name);
  }
  return markup(R"(<div><svg viewBox="-2 -2 304 104" role="img">{}</svg><span class="note">{}</span>{}</div>)", lines,
                formatted("from {:.4g} to {:.4g}", low, high), keys);
}

Markup buffer_markup(const std::string& side, const std::vector<Point>& points) {
  const auto first_nan = std::ranges::find_if(points, [](const Point& each) { return each.nans > 0; });
  const std::string nans = first_nan == points.end() ? "no NaN" : formatted("NaNs by launch {}", first_nan->launch);
  return markup(
      "<figure class=\"history\"><figcaption>{}: launches {} to {}, {}</figcaption>{}{}</figure>\n", side,
      points.front().launch, points.back().launch, nans,
      plot_markup(points, {{"maximum", &Point::maximum}, {"mean", &Point::mean}, {"minimum", &Point::minimum}}, NAN),
      plot_markup(points, {{"NaNs", [](const Point& each) { return static_cast<double>(each.nans); }}}, 0));
}

}  // namespace

Markup histories_markup(const std::vector<History>& histories) {
  std::map<Id, Markup> buffers;
  for (const History& history : histories) {
    for (const auto& [root, buffer] : history.buffers) {
      if (!buffers.contains(root)) buffers[root] = markup("<h3>{}</h3>\n", buffer.label);
      buffers[root] += buffer_markup(history.side, buffer.points);
    }
  }
  Markup result;
  for (const auto& [root, each] : buffers) result += each;
  return result;
}

}  // namespace clr

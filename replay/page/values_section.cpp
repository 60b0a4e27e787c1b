#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "replay/compare/value_map.hpp"
#include "replay/page/sections.hpp"
#include "replay/source/pixels.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/json.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

std::string base64_of(ByteSpan bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(bytes.size() - at, 3);
    uint32_t group = 0;
    for (size_t byte = 0; byte < count; ++byte) group |= uint32_t{bytes[at + byte]} << (16 - 8 * byte);
    for (size_t digit = 0; digit < 4; ++digit) text += digit <= count ? digits[group >> (18 - 6 * digit) & 63] : '=';
  }
  return text;
}

/// Calls `visit` for the red, green and blue of each cell in turn.
void for_each_level(const Bytes& cells, const ValueMap& map, const PixelDecoder& decoder, const auto& visit) {
  const size_t grey = decoder.channels() == "A" ? 3 : 0;
  for (size_t at = 0; at < cells.size(); at += map.cell_size) {
    const PixelDecoder::Colour colour = decoder.colour(&cells[at]);
    for (size_t channel = 0; channel < 3; ++channel) visit(colour[decoder.channels().size() == 1 ? grey : channel]);
  }
}

/// The values that are black and full colour on a screen. Those beyond 0 to 1 are scaled by the expected ones' range.
std::array<double, 2> colour_range(const ValueMap& map, const PixelDecoder& decoder) {
  std::array<double, 2> range{0, 1};
  for_each_level(map.views[0].expected, map, decoder, [&](double value) {
    if (std::isfinite(value)) range = {std::min(range[0], value), std::max(range[1], value)};
  });
  return {range[0], decoder.scalar() == Scalar() && !decoder.is_packed() ? 255 : range[1]};
}

/// Nothing unless the cells are whole pixels of a known format; --type can make them something else.
std::optional<PixelDecoder> decoder_for(const ValueMap& map) {
  if (map.shape) {
    // A single channel of wider values is more often a field than a picture, and has the ramp of colours.
    std::optional<ImageFormat> format = map.shape->format();
    if (!format || (map.components.size() < 3 && map.components[0].scalar.size > 1)) return std::nullopt;
    if (format->order == CL_RGBx) format->order = CL_RGB;
    return PixelDecoder::of(*format, static_cast<uint32_t>(map.cell_size));
  }
  const Typing& typing = map.typing;
  if (typing.pixel_size != map.cell_size || map.type != format_name(typing.format)) return std::nullopt;
  return PixelDecoder::of(typing.format, typing.pixel_size);
}

/// The spacing of the grid in elements; zeros if there is none.
std::array<uint64_t, 2> group_size_of(const ValueMap& map) {
  const LaunchGrid& grid = map.writer.grid;
  if (grid.local[0] == 0) return {};
  if (map.follows_launch)
    return {grid.local[0] * std::max<uint64_t>(map.per_item, 1), grid.dimensions > 1 ? grid.local[1] : 1};
  const bool fits = !map.is_image && grid.local[0] > 1 && map.width % grid.local[0] == 0;
  return {fits ? grid.local[0] : 0, fits ? 1U : 0U};
}

/// The keys are those of MapData in value_map.js.
Json map_json(const ValueMap& map, const ValueComparison& values) {
  const std::optional<PixelDecoder> decoder = decoder_for(map);
  const std::array<double, 2> range = decoder ? colour_range(map, *decoder) : std::array<double, 2>();
  const auto colours_of = [&](const Bytes& cells) {
    if (!decoder) return std::string();
    Bytes colours;
    for_each_level(cells, map, *decoder, [&](double value) {
      const double level = (value - range[0]) / (range[1] - range[0]);
      colours.push_back(level > 0 ? static_cast<uint8_t>(std::lround(std::min(level, 1.0) * 255)) : 0);
    });
    return base64_of(colours);
  };
  const LaunchGrid& grid = map.writer.grid;
  Json result{{"elementSize", map.element_size},
              {"cellSize", map.cell_size},
              {"isImage", map.is_image},
              {"isBuffer", map.shape || !map.is_image},
              {"origin", map.origin},
              {"width", map.width},
              {"sliceRows", map.slice_rows},
              {"perItem", map.per_item},
              {"followsLaunch", map.follows_launch},
              {"dimensions", grid.dimensions},
              {"offset", grid.offset},
              {"local", grid.local},
              {"group", group_size_of(map)},
              {"focus", {map.focus_x, map.focus_y}},
              {"focusLane", map.focus_component},
              {"differs", values.different + values.close > 0}};
  result["colourRange"] = decoder ? Json(range) : Json();
  for (const Component& component : map.components) {
    const char* integer = component.scalar.is_signed() ? "signed" : "unsigned";
    const bool is_channel =
        decoder && !map.shape && !decoder->is_packed() && decoder->channels().size() == map.components.size();
    const std::string channel = is_channel ? formatted("{} ", decoder->channels()[result["lanes"].size()]) : "";
    result["lanes"].push_back({{"name", channel + component.path.substr(0, 200)},
                               {"offset", component.offset},
                               {"size", component.scalar.size},
                               {"kind", component.scalar.kind == ScalarKind::floating ? "float" : integer}});
  }
  for (const ValueMap::View& view : map.views) {
    const ByteSpan chosen(reinterpret_cast<const uint8_t*>(view.chosen.data()), view.chosen.size() * sizeof(uint32_t));
    result["views"].push_back({{"x", view.x},
                               {"y", view.y},
                               {"columns", view.columns},
                               {"rows", view.rows},
                               {"stepX", view.step_x},
                               {"stepY", view.step_y},
                               {"states", base64_of(view.states)},
                               {"chosen", base64_of(chosen)},
                               {"values", Json::array({base64_of(view.expected), base64_of(view.actual)})},
                               {"colours", Json::array({colours_of(view.expected), colours_of(view.actual)})}});
  }
  return result;
}

std::string shape_text(const ValueMap& map) {
  const LaunchGrid& grid = map.writer.grid;
  std::string text = formatted("{} of {}, {} in a row", map.is_image ? "Pixels" : "Elements", map.type, map.width);
  text += map.follows_launch && !map.is_image ? ", as the launch suggests." : ".";
  if (const auto& shape = map.shape)
    text += formatted(" The picture has {}, {} bytes apart, and starts at byte {} of its buffer.",
                      counted(shape->height, "row"), shape->pitch, shape->offset);
  if (map.slice_rows != 0) text += formatted(" Slices of {} lie below each other.", counted(map.slice_rows, "row"));
  if (map.writer.kernel) {
    text += formatted(" The global size is {}, ", extent_text(grid.global, grid.dimensions));
    text += grid.local[0] == 0 ? "and the driver chose the work-group size."
                               : formatted("in work-groups of {}.", extent_text(grid.local, grid.dimensions));
    if (map.per_item == 0) text += " The sizes do not tell which work-item wrote which element.";
  }
  if (!map.has_all_components)
    text += formatted(" Only {} of each element are drawn.", counted(map.components.size(), "field"));
  if (map.different_not_drawn > 0)
    text += formatted(" Not drawn, being of another type or field, or beside the picture: {} that differ.",
                      map.different_not_drawn);
  return text;
}

std::string power_text(size_t exponent) {
  return exponent <= 16 ? std::to_string(uint64_t{1} << exponent) : formatted("2<sup>{}</sup>", exponent);
}

Markup bins_label(size_t first, size_t last) {
  if (first == ValueMap::error_bins - 1) return {"NaN or infinity"};
  if (last <= 1) return {first == last ? std::to_string(first) : "0 to 1"};
  return {formatted("{} to {}", first == 0 ? "0" : power_text(first - 1),
                    last <= 16 ? std::to_string((uint64_t{1} << last) - 1) : power_text(last))};
}

uint64_t sum(std::span<const uint64_t> bins, Range range) {
  return std::accumulate(bins.data() + range.begin, bins.data() + range.end, uint64_t{0});
}

Markup histogram_markup(const ValueMap& map) {
  constexpr size_t most_bars = 10;
  constexpr size_t special = ValueMap::error_bins - 1;
  const auto count_in = [&](Range bins) { return sum(map.close_errors, bins) + sum(map.different_errors, bins); };
  size_t low = 0;
  size_t high = special;
  while (low < high && count_in({low, low + 1}) == 0) ++low;
  while (low < high && count_in({high - 1, high}) == 0) --high;
  std::vector<Range> bars;
  const size_t span = (high - low + most_bars - 1) / most_bars;
  for (size_t first = low; first < high; first += span) bars.push_back({first, std::min(first + span, high)});
  if (count_in({special, special + 1}) > 0) bars.push_back({special, special + 1});
  uint64_t tallest = 0;
  for (const Range bar : bars) tallest = std::max(tallest, count_in(bar));
  const auto piece = [&](const char* style, uint64_t count) {
    if (count == 0) return Markup();
    return markup(R"(<i class="{0}" style="width:{1}%" title="{2} {0}"></i>)", style, count * 98 / tallest, count);
  };
  Markup rows;
  for (const Range bar : bars) {
    const Markup pieces =
        piece("close", sum(map.close_errors, bar)) + piece("different", sum(map.different_errors, bar));
    rows += markup("<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n", bins_label(bar.begin, bar.end - 1), count_in(bar),
                   pieces);
  }
  const char* unit = !map.errors_in_ulp ? "" : map.errors_in_units ? " (floats in ULP)" : " in ULP";
  const auto key = [](const char* style, const auto& bins) {
    if (sum(bins, {0, bins.size()}) == 0) return Markup();
    return markup(R"(<span class="key"><i class="{0}"></i>{0}</span>)", style);
  };
  return markup("<table class=\"histogram\"><tr><th>error{}</th><th>values</th><th>{}{}</th></tr>\n{}</table>\n", unit,
                key("different", map.different_errors), key("close", map.close_errors), rows);
}

}  // namespace

Markup pictures_markup(const ValueComparison& values) {
  if (!values.map) return {};
  Markup data;
  // Inside a script element only "<" can end the text, and JSON has another way to write it.
  for (const char letter : json_text(map_json(*values.map, values), JsonLayout::bare))
    data.html += letter == '<' ? "\\u003c" : std::string(1, letter);
  return markup(
      "<figure class=\"values\"><script type=\"application/json\">{}</script>\n<noscript>The pictures need "
      "JavaScript.</noscript><figcaption>{}</figcaption></figure>\n",
      data, shape_text(*values.map));
}

Markup errors_markup(const ValueComparison& values) {
  std::vector<std::vector<std::string>> rows{{"at", "byte", "expected", "actual"}};
  for (const Sample& sample : values.samples.empty() && values.close > 0 ? std::vector{values.largest} : values.samples)
    rows.push_back({sample.place, std::to_string(sample.offset), sample.expected, sample.actual});
  if (rows.size() == 1) return {};
  return markup("<div class=\"columns\"><div><h3>{}</h3>{}</div><div>{}</div></div>\n",
                values.samples.empty() ? "The largest error" : "The first that differ", table_markup(rows, "figures"),
                values.map ? markup("<h3>How large the errors are</h3>{}", histogram_markup(*values.map)) : Markup());
}

}  // namespace clr

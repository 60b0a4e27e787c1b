#include <cmath>
#include <nlohmann/json.hpp>

#include "replay/compare/value_map.hpp"
#include "replay/page/sections.hpp"
#include "replay/source/pixels.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/json.hpp"

namespace clr {
namespace {

constexpr size_t most_bars = 10;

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

/// Gives pixels their colours on a screen. Values beyond 0 to 1 are scaled by the range of the expected ones.
class ScreenColours {
 public:
  ScreenColours(const ValueMap& map, const PixelDecoder& decoder) : map_(map), decoder_(decoder) {
    const Bytes& cells = map.views[0].expected;
    for (size_t at = 0; at < cells.size(); at += map.cell_size) {
      for (const double value : shown(&cells[at])) {
        if (std::isfinite(value)) std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
      }
    }
    if (decoder.scalar() == Scalar() && !decoder.is_packed()) high = 255;
  }

  Bytes of(const Bytes& cells) const {
    Bytes colours;
    for (size_t at = 0; at < cells.size(); at += map_.cell_size) {
      for (const double value : shown(&cells[at])) {
        const double level = (value - low) / (high - low);
        colours.push_back(level > 0 ? static_cast<uint8_t>(std::lround(std::min(level, 1.0) * 255)) : 0);
      }
    }
    return colours;
  }

  double low = 0;
  double high = 1;

 private:
  std::array<double, 3> shown(const uint8_t* pixel) const {
    const PixelDecoder::Colour colour = decoder_.colour(pixel);
    const double grey = colour[decoder_.channels() == "A" ? 3 : 0];
    return decoder_.channels().size() == 1 ? std::array{grey, grey, grey} : std::array{colour[0], colour[1], colour[2]};
  }

  const ValueMap& map_;
  const PixelDecoder& decoder_;
};

/// Nothing unless the cells are whole pixels of a known format; --type can make them something else.
std::optional<PixelDecoder> decoder_for(const ValueMap& map) {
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
  std::optional<ScreenColours> colours;
  if (decoder) colours.emplace(map, *decoder);
  const LaunchGrid& grid = map.writer.grid;
  Json result{{"elementSize", map.element_size},
              {"cellSize", map.cell_size},
              {"isImage", map.is_image},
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
  result["colourRange"] = colours ? Json{colours->low, colours->high} : Json();
  for (const Component& component : map.components) {
    const char* integer = component.scalar.is_signed() ? "signed" : "unsigned";
    const bool is_channel = decoder && !decoder->is_packed() && decoder->channels().size() == map.components.size();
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
                               {"colours", Json::array({colours ? base64_of(colours->of(view.expected)) : "",
                                                        colours ? base64_of(colours->of(view.actual)) : ""})}});
  }
  return result;
}

std::string shape_text(const ValueMap& map) {
  const LaunchGrid& grid = map.writer.grid;
  std::string text = map.is_image ? formatted("Pixels of {}, {} in a row.", map.type, map.width)
                                  : formatted("Elements of {}, {} in a row{}.", map.type, map.width,
                                              map.follows_launch ? ", as the launch suggests" : "");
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
    text += formatted(" Not drawn, being of another type or field: {} that differ.", map.different_not_drawn);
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

Markup histogram_markup(const ValueMap& map) {
  constexpr size_t special = ValueMap::error_bins - 1;
  const auto count_in = [&](size_t bin) { return map.close_errors[bin] + map.different_errors[bin]; };
  size_t low = 0;
  size_t high = special;
  while (low < high && count_in(low) == 0) ++low;
  while (low < high && count_in(high - 1) == 0) --high;
  struct Bar {
    size_t first, last;
    uint64_t close = 0, different = 0;
  };
  std::vector<Bar> bars;
  const size_t span = (high - low + most_bars - 1) / most_bars;
  for (size_t first = low; first < high; first += span) bars.push_back({first, std::min(first + span, high) - 1});
  if (count_in(special) > 0) bars.push_back({special, special});
  uint64_t tallest = 0;
  for (Bar& bar : bars) {
    for (size_t bin = bar.first; bin <= bar.last; ++bin) {
      bar.close += map.close_errors[bin];
      bar.different += map.different_errors[bin];
    }
    tallest = std::max(tallest, bar.close + bar.different);
  }
  const auto piece = [&](const char* style, uint64_t count) {
    return count == 0 ? Markup()
                      : markup(R"(<i class="{}" style="width:{}%" title="{} {}"></i>)", style, count * 98 / tallest,
                               count, style);
  };
  Markup rows;
  for (const Bar& bar : bars) {
    rows += markup("<tr><td>{}</td><td>{}</td><td>{}{}</td></tr>\n", bins_label(bar.first, bar.last),
                   bar.close + bar.different, piece("close", bar.close), piece("different", bar.different));
  }
  const char* unit = !map.errors_in_ulp ? "" : map.errors_in_units ? " (floats in ULP)" : " in ULP";
  const auto key = [](const char* style, const auto& bins) {
    const bool occurs = std::ranges::any_of(bins, [](uint64_t count) { return count > 0; });
    return occurs ? markup(R"(<span class="key"><i class="{0}"></i>{0}</span>)", style) : Markup();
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

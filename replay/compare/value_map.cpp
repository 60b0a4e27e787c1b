#include "replay/compare/value_map.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace clr {
namespace {

constexpr size_t most_drawn_components = 16;
constexpr uint64_t detail_side = 64;
constexpr uint64_t longest_sampled_side = 768;
constexpr uint64_t most_per_item = 4;

uint64_t divided_up(uint64_t value, uint64_t divisor) { return value / divisor + (value % divisor != 0 ? 1 : 0); }

/// Whether a launch reaches `size` along an axis, or is rounded up from it to whole work-groups.
bool spans(const LaunchGrid& grid, size_t axis, uint64_t size) {
  const uint64_t reach = grid.reach(axis);
  return size <= reach && reach - size < std::max<uint64_t>(grid.local[axis], 1);
}

/// Finds rows of the launch's own that hold `count` elements.
bool fit_rows(ValueMap& map, const LaunchGrid& grid, uint64_t count) {
  const auto take = [&](uint64_t width, uint64_t per_item) {
    const uint64_t rows = count / width / grid.reach(2);
    if (width * rows * grid.reach(2) != count || !spans(grid, 1, rows)) return false;
    map.width = width;
    map.per_item = per_item;
    map.slice_rows = grid.reach(2) > 1 ? rows : 0;
    return true;
  };
  const uint64_t reach = grid.reach(0);
  for (uint64_t per_item = 1; per_item <= most_per_item; ++per_item) {
    if (reach <= count && take(reach * per_item, per_item)) return true;
  }
  for (uint64_t width = reach - 1; width > 0 && reach - width < 4096 && spans(grid, 0, width); --width) {
    if (take(width, 1)) return true;
  }
  return false;
}

/// `counts` are what the launch may have been meant to cover; `shown` elements are to be drawn.
void shape_buffer(ValueMap& map, const std::array<uint64_t, 2>& counts, uint64_t shown) {
  const LaunchGrid& grid = map.writer.grid;
  if (grid.reach(0) > 1 && (grid.reach(1) > 1 || grid.reach(2) > 1)) {
    map.width = grid.reach(0);
    map.follows_launch = fit_rows(map, grid, counts[0]) || fit_rows(map, grid, counts[1]) || grid.reach(0) < shown;
    if (map.follows_launch) return;
  }
  // Whole work-groups in each row, so that a fault at one place in every group is a vertical stripe.
  map.width = grid.local[0] > 1 && grid.local[0] <= shown ? grid.local[0] : 1;
  while (map.width < shown / map.width || map.width < std::min<uint64_t>(shown, 16)) map.width *= 2;
  const bool is_row = map.writer.kernel && grid.reach(1) == 1 && grid.reach(2) == 1;
  if (is_row && (spans(grid, 0, counts[0]) || spans(grid, 0, counts[1]))) map.per_item = 1;
}

class Mapper {
 public:
  Mapper(const ReadbackPair& pair, const Contents::Segment& segment, const ValueType& type, uint64_t focus,
         uint64_t budget)
      : memory_(*pair.access.memory), type_(type), pitches_(memory_.in_root({}, memory_.whole()).rows) {
    map_.type = type.name;
    map_.element_size = type.size;
    map_.typing = segment.provenance.typing;
    map_.writer = segment.provenance.writer;
    const auto size = static_cast<int64_t>(type.size);
    const int64_t base = map_.typing.base - static_cast<int64_t>(memory_.offset);
    phase_ = static_cast<uint64_t>((base % size + size) % size);
    focus = std::max(focus, phase_);
    choose_components((focus - phase_) % type.size);
    const uint64_t first = std::max(pair.access.where.offset - memory_.offset, phase_);
    const uint64_t last = std::max(pair.access.where.bounds().end - memory_.offset - 1, first);
    map_.is_image = memory_.image && memory_.image->extent[1] * memory_.image->extent[2] > 1;
    if (map_.is_image) {
      shape_image();
    } else {
      map_.origin = element_at(first);
      if (map_.writer.kernel) map_.origin = std::min((base - static_cast<int64_t>(phase_)) / size, map_.origin);
      const std::array counts{index_at(std::max(memory_.size - 1, last)) + 1, index_at(last) + 1};
      shape_buffer(map_, counts, (last - first) / type.size + 1);
    }
    std::tie(map_.focus_x, map_.focus_y) = place_of(focus);
    plan_views(place_of(first), place_of(last), budget);
  }

  Mapper(const ReadbackPair& pair, const Contents::Segment& segment, const PictureShape& shape, uint64_t focus,
         uint64_t budget)
      : memory_(*pair.access.memory), type_(shape.pixel) {
    map_.type = type_.name;
    map_.element_size = type_.size;
    map_.writer = segment.provenance.writer;
    map_.shape = shape;
    map_.is_image = true;
    map_.width = shape.width;
    map_.per_item = shape.pixels_per_item;
    map_.follows_launch = shape.pixels_per_item != 0;
    const Size3 position = shape.position_of(focus).value_or(Size3());
    choose_components(type_.components[position[2]].offset);
    std::tie(map_.focus_x, map_.focus_y) = std::tie(position[0], position[1]);
    plan_views({0, 0}, {shape.width - 1, shape.height - 1}, budget);
  }

  void add(const JudgedValue& value) {
    const uint64_t error = count_error(value);
    if (map_.shape) {
      const std::optional<Size3> position = map_.shape->position_of(value.offset);
      if (position && value.scalar == map_.components[0].scalar)
        return put(value, (*position)[2], value.offset - (*position)[2] * value.scalar.size, error);
      map_.different_not_drawn += value.state == ValueState::different ? 1 : 0;
      return;
    }
    const auto component = static_cast<size_t>(&value.component - value.type.components.data()) - first_component_;
    const uint64_t start = value.offset - value.component.offset;
    if (value.type.size != type_.size || component >= map_.components.size() ||
        value.scalar != map_.components[component].scalar ||
        value.component.offset != type_.components[first_component_ + component].offset ||
        value.offset < value.component.offset || start % type_.size != phase_) {
      map_.different_not_drawn += value.state == ValueState::different ? 1 : 0;
      return;
    }
    put(value, component, start, error);
  }

  ValueMap finish() {
    commit();
    return std::move(map_);
  }

 private:
  using Point = std::pair<uint64_t, uint64_t>;
  using Rank = std::pair<uint8_t, uint64_t>;  ///< The state's, and then the error.
  struct Element {
    uint64_t start = UINT64_MAX;
    Rank rank{};
    std::array<uint8_t, most_drawn_components> states{};
    std::array<uint8_t, most_drawn_components * 8> expected{};
    std::array<uint8_t, most_drawn_components * 8> actual{};
  };

  /// `start` is the offset of its element.
  void put(const JudgedValue& value, size_t component, uint64_t start, uint64_t error) {
    if (start != open_.start) commit();
    open_.start = start;
    open_.rank = std::max(open_.rank, Rank(static_cast<uint8_t>(value.state), error));
    open_.states[component] = static_cast<uint8_t>(value.state);
    std::memcpy(&open_.expected[map_.components[component].offset], value.expected, value.scalar.size);
    std::memcpy(&open_.actual[map_.components[component].offset], value.actual, value.scalar.size);
  }

  void choose_components(uint64_t focus_in_element) {
    const std::vector<Component>& all = type_.components;
    size_t focus = 0;
    while (focus + 1 < all.size() && all[focus].offset + all[focus].scalar.size <= focus_in_element) ++focus;
    first_component_ = focus - focus % most_drawn_components;
    map_.focus_component = focus - first_component_;
    map_.has_all_components = all.size() <= most_drawn_components;
    const size_t count = std::min(all.size() - first_component_, most_drawn_components);
    for (const Component& component : std::span(all).subspan(first_component_, count)) {
      map_.components.emplace_back(component).offset = map_.cell_size;
      map_.cell_size += component.scalar.size;
    }
  }

  void shape_image() {
    const Size3& extent = memory_.image->extent;
    map_.width = std::max<uint64_t>(pitches_.extent[0] / type_.size, 1);
    map_.slice_rows = pitches_.extent[2] > 1 && pitches_.extent[1] > 1 ? pitches_.extent[1] : 0;
    const LaunchGrid& grid = map_.writer.grid;
    map_.follows_launch = map_.writer.kernel && spans(grid, 0, extent[0]) && spans(grid, 1, extent[1]);
    map_.per_item = map_.follows_launch && type_.size == memory_.image->pixel_size ? 1 : 0;
  }

  int64_t element_at(uint64_t offset) const { return static_cast<int64_t>((offset - phase_) / type_.size); }
  uint64_t index_at(uint64_t offset) const { return static_cast<uint64_t>(element_at(offset) - map_.origin); }

  Point place_of(uint64_t offset) const {
    if (map_.shape) {
      const Size3 position = map_.shape->position_of(offset).value_or(Size3());
      return {position[0], position[1]};
    }
    if (map_.is_image) {
      const uint64_t in_slice = pitches_.extent[2] > 1 ? offset % pitches_.slice_pitch : offset;
      const uint64_t slice = pitches_.extent[2] > 1 ? offset / pitches_.slice_pitch : 0;
      return {in_slice % pitches_.row_pitch / type_.size, in_slice / pitches_.row_pitch + slice * pitches_.extent[1]};
    }
    const uint64_t index = index_at(offset);
    return {index % map_.width, index / map_.width};
  }

  void add_view(ValueMap::View view) {
    const uint64_t cells = view.columns * view.rows;
    view.expected.resize(cells * map_.cell_size);
    view.actual.resize(cells * map_.cell_size);
    view.states.resize(cells * map_.components.size());
    if (view.step_x * view.step_y > 1) view.chosen.resize(cells);
    ranks_.emplace_back(cells);
    map_.views.push_back(std::move(view));
  }

  void plan_views(Point first, Point last, uint64_t budget) {
    if (!map_.is_image && first.second != last.second) std::tie(first.first, last.first) = Point(0, map_.width - 1);
    const uint64_t columns = std::max(last.first, first.first) - first.first + 1;
    const uint64_t rows = last.second - first.second + 1;
    // A page adds each pixel's colour on both sides.
    const uint64_t cell_bytes =
        2 * map_.cell_size + map_.components.size() + (map_.typing.pixel_size != 0 || map_.shape ? 6 : 0);
    ValueMap::View all{first.first, first.second, columns, rows};
    if (columns * rows <= budget / cell_bytes) return add_view(std::move(all));

    ValueMap::View detail{0, 0, std::min(columns, detail_side), std::min(rows, detail_side / 2)};
    detail.rows = std::clamp<uint64_t>(budget / 4 / cell_bytes / detail.columns, 1, detail.rows);
    const auto around = [](uint64_t focus, uint64_t size, uint64_t low, uint64_t extent) {
      return std::clamp(focus - std::min(focus, size / 2), low, low + extent - size);
    };
    detail.x = around(map_.focus_x, detail.columns, first.first, columns);
    detail.y = around(map_.focus_y, detail.rows, first.second, rows);
    const uint64_t spare = budget - std::min(budget, detail.columns * detail.rows * cell_bytes);
    const uint64_t cells = std::max<uint64_t>(spare / (cell_bytes + sizeof(uint32_t)), 64);
    while (all.columns * all.rows > cells || std::max(all.columns, all.rows) > longest_sampled_side) {
      // Cells stay square, unless that would leave a side too short to show anything.
      const bool is_thin = std::min(all.columns, all.rows) <= detail_side;
      uint64_t& step = (is_thin ? all.columns > all.rows : all.step_x <= all.step_y) ? all.step_x : all.step_y;
      step += 1 + step / 16;
      all.columns = divided_up(columns, all.step_x);
      all.rows = divided_up(rows, all.step_y);
    }
    add_view(std::move(all));
    add_view(std::move(detail));
  }

  uint64_t count_error(const JudgedValue& value) {
    if (value.state != ValueState::close && value.state != ValueState::different) return 0;
    const Scalar scalar = value.scalar;
    const double first = scalar.packing != 0 ? 0 : scalar.value(value.expected);
    const double second =
        scalar.packing != 0 ? error_between(scalar, value.expected, value.actual) : scalar.value(value.actual);
    const bool is_float = scalar.kind == ScalarKind::floating;
    const bool finite = std::isfinite(first) && std::isfinite(second);
    const uint64_t ahead = scalar.bits(value.expected) - scalar.bits(value.actual);
    const uint64_t error = !finite    ? UINT64_MAX
                           : is_float ? ulp_distance(scalar, value.expected, value.actual)
                           : std::abs(first - second) < 0x1p52 && scalar.size == 8 ? std::min(ahead, -ahead)
                           : scalar.size == 8                                      ? (first > second ? ahead : -ahead)
                                              : static_cast<uint64_t>(std::abs(first - second));
    auto& bins = value.state == ValueState::close ? map_.close_errors : map_.different_errors;
    ++bins[finite ? static_cast<size_t>(std::bit_width(error)) : ValueMap::error_bins - 1];
    (is_float ? map_.errors_in_ulp : map_.errors_in_units) = true;
    return error;
  }

  void commit() {
    if (open_.start == UINT64_MAX) return;
    const auto [x, y] = place_of(open_.start);
    for (size_t index = 0; index < map_.views.size(); ++index) {
      ValueMap::View& view = map_.views[index];
      const uint64_t column = (x - view.x) / view.step_x;
      const uint64_t row = (y - view.y) / view.step_y;
      if (x < view.x || y < view.y || column >= view.columns || row >= view.rows) continue;
      const uint64_t cell = row * view.columns + column;
      if (open_.rank <= ranks_[index][cell]) continue;
      ranks_[index][cell] = open_.rank;
      std::memcpy(&view.expected[cell * map_.cell_size], open_.expected.data(), map_.cell_size);
      std::memcpy(&view.actual[cell * map_.cell_size], open_.actual.data(), map_.cell_size);
      std::memcpy(&view.states[cell * map_.components.size()], open_.states.data(), map_.components.size());
      if (view.chosen.empty()) continue;
      view.chosen[cell] = static_cast<uint32_t>((y - view.y) % view.step_y * view.step_x + (x - view.x) % view.step_x);
    }
    open_ = {};
  }

  const MemoryInfo& memory_;
  const ValueType& type_;
  Rows pitches_;
  uint64_t phase_ = 0;  ///< Elements start this far into the memory.
  size_t first_component_ = 0;
  Element open_;
  std::vector<std::vector<Rank>> ranks_;
  ValueMap map_;
};

}  // namespace

std::shared_ptr<const ValueMap> map_values(const ReadbackPair& pair, const ValueComparison& values, TypeChoice& types,
                                           const CompareOptions& options, const std::optional<PictureShape>& shape) {
  const MemoryInfo& memory = *pair.access.memory;
  const Sample* focus = !values.samples.empty() ? &values.samples[0] : values.close > 0 ? &values.largest : nullptr;
  const Contents::Segment* segment = shown_segment(pair, values);
  if (options.map_budget == 0 || segment == nullptr) return nullptr;
  const ValueType& type = types.type_of(memory, segment->provenance.typing);
  if (type.components.empty()) return nullptr;
  const uint64_t at = focus != nullptr ? focus->offset : segment->in_root - memory.offset;
  Mapper mapper = shape ? Mapper(pair, *segment, *shape, at, options.map_budget)
                        : Mapper(pair, *segment, type, at, options.map_budget);
  visit_values(pair, types, options.tolerance, [&](const JudgedValue& value) { mapper.add(value); });
  return std::make_shared<const ValueMap>(mapper.finish());
}

}  // namespace clr

#pragma once

#include "replay/compare/traces.hpp"

namespace clr {

/// A comparison laid out in rows for the eye, in a bounded size. Every value in it is exact.
struct ValueMap {
  /// A rectangle of cells. A cell that stands for several elements holds the worst of them.
  struct View {
    uint64_t x = 0;
    uint64_t y = 0;
    uint64_t columns = 0;
    uint64_t rows = 0;
    uint64_t step_x = 1;
    uint64_t step_y = 1;
    Bytes expected;  ///< For each cell, its components end to end.
    Bytes actual;
    Bytes states;                  ///< A ValueState for each component of each cell.
    std::vector<uint32_t> chosen;  ///< Which of its elements each cell holds, row by row. Empty if both steps are 1.
  };
  /// Bin N holds errors of 2^(N-1) up to 2^N - 1 steps, which for floats are ULP. The last is for NaN and infinity.
  static constexpr size_t error_bins = 66;

  std::string type;
  uint64_t element_size = 1;
  std::vector<Component> components;  ///< At most 16 of the type's, with their offsets in a cell.
  bool has_all_components = true;
  uint64_t cell_size = 0;
  Typing typing;
  LastWriter writer;

  bool is_image = false;              ///< Places are coordinates. Otherwise they are indices: origin + y * width + x.
  std::optional<PictureShape> shape;  ///< If it is a picture in a buffer.
  int64_t origin = 0;
  uint64_t width = 1;
  uint64_t slice_rows = 0;  ///< Slices lie below each other. Zero if there is only one.
  /// How many neighbouring elements a work-item seems to have. Zero if the sizes suggest no such thing.
  uint64_t per_item = 0;
  bool follows_launch = false;  ///< The rows are the launch's.

  std::vector<View> views;  ///< All of it; and, if that is not exact, the surroundings of the focus.
  uint64_t focus_x = 0;     ///< The first difference, or else the largest rounding.
  uint64_t focus_y = 0;
  size_t focus_component = 0;
  uint64_t different_not_drawn = 0;  ///< Values of another type, or in other components.

  std::array<uint64_t, error_bins> close_errors{};
  std::array<uint64_t, error_bins> different_errors{};
  bool errors_in_ulp = false;
  bool errors_in_units = false;
};

/// `values` is what comparing the pair gave. Null if no map is wanted, or there is nothing to show.
std::shared_ptr<const ValueMap> map_values(const ReadbackPair& pair, const ValueComparison& values, TypeChoice& types,
                                           const CompareOptions& options, const std::optional<PictureShape>& shape);

}  // namespace clr

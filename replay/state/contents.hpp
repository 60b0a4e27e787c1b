#pragma once

#include <set>
#include <unordered_map>

#include "replay/state/objects.hpp"
#include "trace/step.hpp"

namespace clr {

/// What gives some bytes their type: a kernel's parameter, or an image's format.
struct Typing {
  KernelRef kernel;
  uint32_t argument = 0;
  ImageFormat format;  ///< Zeros unless they are pixels.
  uint32_t pixel_size = 0;
  int64_t base = 0;  ///< An offset in the root at which an element starts.

  static Typing by_argument(const KernelRef& kernel, const Access& access) {
    return {.kernel = kernel, .argument = access.argument.value(), .base = static_cast<int64_t>(access.pointer)};
  }
  bool known() const { return kernel || pixel_size != 0; }
  bool operator==(const Typing&) const = default;
};

/// The work-items of a launch.
struct LaunchGrid {
  uint32_t dimensions = 0;
  Size3 offset{};
  Size3 global{};
  Size3 local{};

  /// One more than the largest global id along an axis.
  uint64_t reach(size_t axis) const {
    return axis < dimensions ? std::max<uint64_t>(offset[axis] + global[axis], 1) : 1;
  }
  bool operator==(const LaunchGrid&) const = default;
};

/// The last command that could have changed some bytes, looking through copies.
struct LastWriter {
  CommandNumber command = 0;
  uint64_t launch = 0;
  KernelRef kernel;
  std::optional<uint32_t> argument;
  LaunchGrid grid;
  bool operator==(const LastWriter&) const = default;
};

struct Provenance {
  bool initialised = false;  ///< An upload or a fill has certainly written them.
  bool exposed = false;      ///< A kernel has had the chance to.
  bool tainted = false;      ///< They depend on something that the trace lacks, so a replay may rightly differ.
  Typing typing;
  LastWriter writer;

  bool never_written() const { return !initialised && !exposed; }
  bool operator==(const Provenance&) const = default;
};

/// Whether it is a call that the trace lacks, and that may have ordered or changed any later command.
bool has_unknown_reach(const Step& step);

/// Where the bytes in each memory object came from, as a stream of steps goes by.
class Contents {
 public:
  struct Segment {
    uint64_t packed = 0;  ///< Its offset in the transfer's data.
    uint64_t in_root = 0;
    uint64_t size = 0;
    Provenance provenance;

    /// How far into an element of that size it starts.
    uint64_t phase(uint64_t element_size) const {
      const auto whole = static_cast<int64_t>(element_size);
      return static_cast<uint64_t>(((static_cast<int64_t>(in_root) - provenance.typing.base) % whole + whole) % whole);
    }
  };

  void apply(const Step& step, const Effects& effects);
  std::vector<Segment> segments(const Access& access) const;
  bool all(const Access& access, bool (*test)(const Provenance&)) const;
  bool is_tainted(const Access& access) const;
  /// Whether to follow the access row by row. If not, its bounds count as bytes that may have been written.
  bool can_afford(const Access& access) const;

 private:
  /// By the start of each interval; the first starts at zero and the last never ends.
  using Intervals = std::map<uint64_t, Provenance>;

  /// `edit` takes a Provenance&.
  void change(Id root, Range range, const auto& edit);
  void change(const Access& access, const auto& edit);

  void blur(const Access& access, bool tainted, const LastWriter& writer);
  /// Gives up knowing more of a root than what holds for all of its bytes.
  void collapse(Intervals& intervals);
  void keep_within_budget(const Effects& effects);
  void follow_user_events(const Step& step);
  void apply_launch(const Step& step, const Effects& effects);
  void apply_copy(const Access& from, const Access& to);

  std::unordered_map<Id, Intervals> roots_;
  uint64_t intervals_visited_ = 0;
  uint64_t interval_count_ = 0;      ///< Beyond the first of each root.
  std::map<Id, bool> unset_events_;  ///< With whether a command waits for each.
  std::set<Id> failed_events_;
  bool is_past_unknown_call_ = false;
  bool has_had_taint_ = false;
};

}  // namespace clr

#include "replay/state/contents.hpp"

#include "replay/state/tracker.hpp"
#include "trace/invariant.hpp"

namespace clr {
namespace {

const std::map<uint64_t, Provenance> untouched{{0, {}}};

void for_each_interval(const auto& roots, const Access& access, const auto& visit) {
  const auto root = roots.find(access.memory->root);
  const auto& intervals = root != roots.end() ? root->second : untouched;
  const Rows& rows = access.where.rows;
  rows.for_each_piece({0, rows.packed_size()}, [&](uint64_t offset, uint64_t packed, uint64_t length) {
    const uint64_t begin = access.where.offset + offset;
    for (auto each = std::prev(intervals.upper_bound(begin));
         each != intervals.end() && each->first < begin + length;) {
      const uint64_t from = std::max(begin, each->first);
      const Provenance& provenance = (each++)->second;
      const uint64_t to = each == intervals.end() ? begin + length : std::min(begin + length, each->first);
      visit(packed + (from - begin), from, to - from, provenance);
    }
  });
}

Typing pixels_of(const MemoryInfo& memory) {
  return {nullptr, 0, memory.image->format, memory.image->pixel_size, static_cast<int64_t>(memory.offset)};
}

/// A few bytes of a trace can describe millions of rows, each of which takes two intervals.
constexpr uint64_t most_intervals = uint64_t{1} << 21;

/// Every launch visits its buffers' intervals. After this many steps through roots with many, those are collapsed.
constexpr uint64_t most_intervals_visited = uint64_t{1} << 24;
constexpr uint64_t many_intervals = 4096;

Access bounds_of(const Access& access) {
  return {access.memory, {access.where.offset, Rows::linear(access.where.rows.span())}};
}

}  // namespace

bool has_unknown_reach(const Step& step) {
  if (const auto* window = step.as<WindowStart>()) return window->lacks_state;
  const auto* call = step.as<UnsupportedCall>();
  if (call == nullptr) return false;
  const std::string& name = call->function;
  // A buffer with properties may be shared with another API, or be reached by its address.
  constexpr std::array far_reaching{"clCreateBufferWithProperties",   "clEnqueueWaitSemaphoresKHR",
                                    "clEnqueueSignalSemaphoresKHR",   "clUpdateMutableCommandsKHR",
                                    "clSetKernelArgDevicePointerEXT", "clEnqueueWriteGlobalVariableINTEL"};
  // A "clGet" that is no query hands out an address.
  if (std::ranges::count(far_reaching, name) > 0 || name.starts_with("clGet")) return true;
  static const std::set<std::string_view> core_functions{
#define CLR_ENTRY(function, ...) #function,
#define CLR_WINDOWS_ENTRY(function)
#include "trace/entry_points.def"
#undef CLR_ENTRY
#undef CLR_WINDOWS_ENTRY
  };
  const bool concerns_lifetime = std::ranges::any_of(std::array{"clCreate", "clImport", "clRetain", "clRelease"},
                                                     [&](const char* verb) { return name.starts_with(verb); });
  return call->memories.empty() && !concerns_lifetime && !core_functions.contains(name);
}

void Contents::change(Id root, Range range, const auto& edit) {
  Intervals& intervals = roots_.try_emplace(root, untouched).first->second;
  expect(intervals.begin()->first == 0, "the first interval of a root starts at zero");
  const auto split = [&](uint64_t at) {
    return intervals.try_emplace(at, std::prev(intervals.upper_bound(at))->second).first;
  };
  interval_count_ -= intervals.size() - 1;
  const auto end = split(range.end);
  const auto first = split(range.begin);
  for (auto each = first; each != end; ++each) {
    edit(each->second);
    has_had_taint_ |= each->second.tainted;
  }
  for (auto each = first; each != intervals.end() && each->first <= range.end;) {
    const bool repeats = each != intervals.begin() && std::prev(each)->second == each->second;
    each = repeats ? intervals.erase(each) : std::next(each);
  }
  interval_count_ += intervals.size() - 1;
}

void Contents::change(const Access& access, const auto& edit) {
  const Rows& rows = access.where.rows;
  rows.for_each_piece({0, rows.packed_size()}, [&](uint64_t offset, uint64_t, uint64_t length) {
    change(access.memory->root, {access.where.offset + offset, access.where.offset + offset + length}, edit);
  });
}

void Contents::collapse(Intervals& intervals) {
  Provenance whole;
  for (const auto& [start, provenance] : intervals) {
    whole.exposed |= !provenance.never_written();
    whole.tainted |= provenance.tainted;
    if (!whole.typing.known()) whole.typing = provenance.typing;
    if (provenance.writer.command > whole.writer.command) whole.writer = provenance.writer;
  }
  interval_count_ -= intervals.size() - 1;
  intervals = {{0, whole}};
}

void Contents::keep_within_budget(const Effects& effects) {
  for (const Access& access : effects.accesses) {
    const auto root = roots_.find(access.memory->root);
    if (root == roots_.end() || root->second.size() < many_intervals) continue;
    Intervals& intervals = root->second;
    const Range bounds = access.where.bounds();
    intervals_visited_ += std::distance(intervals.lower_bound(bounds.begin), intervals.lower_bound(bounds.end));
    if (intervals_visited_ > most_intervals_visited || interval_count_ > most_intervals) collapse(intervals);
  }
}

bool Contents::can_afford(const Access& access) const {
  const Rows& rows = access.where.rows;
  return rows.contiguous() || interval_count_ + 2 * rows.extent[1] * rows.extent[2] <= most_intervals;
}

void Contents::blur(const Access& access, bool tainted, const LastWriter& writer) {
  change(bounds_of(access), [&](Provenance& provenance) {
    provenance.exposed = true;
    provenance.tainted |= tainted;
    provenance.writer = writer;
  });
}

std::vector<Contents::Segment> Contents::segments(const Access& access) const {
  std::vector<Segment> found;
  // A command that a user event holds back can see what later commands write.
  const bool may_run_late = std::ranges::any_of(unset_events_, [](const auto& entry) { return entry.second; });
  for_each_interval(roots_, access,
                    [&](uint64_t packed, uint64_t in_root, uint64_t size, const Provenance& provenance) {
                      found.push_back({packed, in_root, size, provenance});
                      found.back().provenance.exposed |= may_run_late;
                      found.back().provenance.tainted |= is_past_unknown_call_;
                      if (access.memory->image) found.back().provenance.typing = pixels_of(*access.memory);
                    });
  return found;
}

bool Contents::all(const Access& access, bool (*test)(const Provenance&)) const {
  bool holds = true;
  for_each_interval(roots_, can_afford(access) ? access : bounds_of(access),
                    [&](uint64_t, uint64_t, uint64_t, const Provenance& provenance) { holds &= test(provenance); });
  return holds;
}

bool Contents::is_tainted(const Access& access) const {
  return has_had_taint_ && !all(access, [](const Provenance& each) { return !each.tainted; });
}

void Contents::apply_launch(const Step& step, const Effects& effects) {
  bool tainted = !effects.obstacle.empty() || step.as<UnsupportedCall>() != nullptr;
  for (const Access& access : effects.accesses) tainted |= is_tainted(access);
  LaunchGrid grid;
  if (const auto* launch = step.as<Launch>())
    grid = {launch->dimensions, launch->offset, launch->global, launch->local};
  // Read-only arguments go first, so that where one buffer is passed twice the writable parameter names its type.
  for (const bool writing : {false, true}) {
    for (const Access& access : effects.accesses) {
      if (access.writes != writing) continue;
      Typing typing;
      if (access.argument) typing = Typing::by_argument(effects.kernel, access);
      if (access.memory->image) typing = pixels_of(*access.memory);
      change(can_afford(access) ? access : bounds_of(access), [&](Provenance& provenance) {
        // Even a const pointer can be cast and written through.
        provenance.exposed = true;
        if (typing.known() && (writing || !provenance.writer.kernel)) provenance.typing = typing;
        if (!writing) return;
        provenance.tainted |= tainted;
        provenance.writer = {step.number, effects.launch, effects.kernel, access.argument, grid};
      });
    }
  }
}

void Contents::apply_copy(const Access& from, const Access& to) {
  for (const Segment& segment : segments(from)) {
    to.where.rows.for_each_piece(
        {segment.packed, segment.packed + segment.size}, [&](uint64_t offset, uint64_t packed, uint64_t length) {
          const uint64_t begin = to.where.offset + offset;
          Provenance moved = segment.provenance;
          moved.typing.base += static_cast<int64_t>(begin - (segment.in_root + (packed - segment.packed)));
          change(to.memory->root, {begin, begin + length}, [&](Provenance& provenance) {
            const Typing typing = moved.typing.known() ? moved.typing : provenance.typing;
            provenance = moved;
            provenance.typing = typing;
          });
        });
  }
}

void Contents::follow_user_events(const Step& step) {
  if (const auto* created = step.as<CreateUserEvent>()) unset_events_[created->id] = false;
  bool aborts = false;
  if (const Enqueue* on = enqueue_of(step.command)) {
    for (const Id event : on->wait) {
      if (const auto unset = unset_events_.find(event); unset != unset_events_.end()) unset->second = true;
      aborts |= failed_events_.contains(event);
    }
  }
  if (const auto* set = step.as<SetUserEvent>()) {
    const auto unset = unset_events_.extract(set->event);
    if (set->status < 0) failed_events_.insert(set->event);
    aborts = set->status < 0 && unset && unset.mapped();
  }
  if (!aborts) return;
  // Drivers differ in which commands a failed event takes with it.
  has_had_taint_ = true;
  for (auto& [root, intervals] : roots_) {
    for (auto& [start, provenance] : intervals) provenance.tainted = true;
  }
}

void Contents::apply(const Step& step, const Effects& effects) {
  if (const auto* release = step.as<Release>()) {
    if (const auto released = roots_.extract(release->id)) interval_count_ -= released.mapped().size() - 1;
  }
  follow_user_events(step);
  is_past_unknown_call_ |= has_unknown_reach(step);
  if (interval_count_ >= many_intervals - 1) keep_within_budget(effects);
  if (step.as<Launch>() != nullptr || step.as<UnsupportedCall>() != nullptr) return apply_launch(step, effects);
  if (step.as<Copy>() != nullptr && effects.obstacle.empty() && !effects.accesses.empty()) {
    const Access& from = effects.accesses[0];
    const Access& to = effects.accesses[1];
    if (can_afford(from) && can_afford(to)) return apply_copy(from, to);
    return blur(to, is_tainted(from), {step.number});
  }
  const bool tainted = !effects.obstacle.empty() || (is_upload(step) && (!step.upload || step.upload_is_provisional));
  for (const Access& access : effects.accesses) {
    if (!access.writes) continue;
    if (!can_afford(access)) {
      blur(access, tainted, {step.number});
      continue;
    }
    change(access, [&](Provenance& provenance) {
      provenance = {.initialised = step.as<Migrate>() == nullptr,
                    .tainted = tainted,
                    .typing = provenance.typing,
                    .writer = {step.number}};
    });
  }
}

}  // namespace clr

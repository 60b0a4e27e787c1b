#include "replay/compare/traces.hpp"

#include <future>

#include "replay/compare/value_map.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/state/describe.hpp"
#include "replay/state/tracker.hpp"
#include "trace/invariant.hpp"
#include "trace/step_reader.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Mapping looks at every value, which equal read-backs are otherwise spared.
constexpr uint64_t largest_example = uint64_t{64} << 20;
constexpr uint64_t commands_worth_a_thread = 2000;

/// A read-back, with all that comparing needs to know of the commands before it.
struct Readback {
  CommandNumber command = 0;
  std::string description;
  std::optional<Blob> data;  ///< Nothing unless it is there and sound.
  Access access;
  const ChunkSource* chunks = nullptr;
  std::vector<Contents::Segment> segments;
  CommandNumber last_upload = 0;  ///< Before it, to any memory.

  bool holds(uint64_t size) const { return data && data->size == size; }
  Data view() const { return {&*data, chunks}; }
};

/// A trace's read-backs by their order, counting from 0. It keeps those that it has to pass, until they are taken.
class Readbacks {
 public:
  /// `wanted` says which will be taken, if they are not taken in order.
  explicit Readbacks(TraceView view, const std::vector<bool>* wanted = nullptr)
      : view_(view), reader_(*view.file), wanted_(wanted) {}

  std::optional<Readback> take(size_t index) {
    if (auto passed = passed_.extract(index)) return std::move(passed.mapped());
    expect(index >= count_, "a read-back that is taken out of order was wanted, and is taken once");
    while (index >= count_ && reader_.next(step_)) {
      throw_if_interrupted();
      const Effects& effects = tracker_.apply(step_);
      contents_.apply(step_, effects);
      if (step_.upload && !is_echo(step_)) last_upload_ = step_.number;
      if (!is_readback(step_)) continue;
      if (const auto* map = step_.as<Map>(); map != nullptr && step_.readback) last_shown_ = {map->id, *step_.readback};
      const size_t current = count_++;
      if (current == index) return gather(effects);
      if (wanted_ != nullptr && current < wanted_->size() && (*wanted_)[current])
        passed_.emplace(current, gather(effects));
    }
    return std::nullopt;
  }

  /// Whether read-backs have been so far apart that finding the next one is worth a thread.
  bool has_long_way() const {
    const std::vector<RecordBlock>& blocks = view_.file->blocks();
    return !blocks.empty() && blocks.back().first_command >= step_.number + commands_worth_a_thread &&
           step_.number >= count_ * commands_worth_a_thread;
  }

  /// Reads to the end.
  size_t count_all() {
    take(SIZE_MAX);
    return count_;
  }

 private:
  /// An unmap that gives back what the map showed.
  bool is_echo(const Step& step) const {
    const auto* unmap = step.as<Unmap>();
    return unmap != nullptr && unmap->map == last_shown_.first && *step.upload == last_shown_.second;
  }

  Readback gather(const Effects& effects) {
    if (!effects.obstacle.empty() || effects.accesses.empty()) return {step_.number};
    const Access& access = effects.accesses[0];
    Readback readback{step_.number, describe(step_, effects), std::move(step_.readback), access, view_.chunks};
    const Contents::Segment whole{.size = access.where.rows.packed_size(), .provenance = {.exposed = true}};
    // With no data to compare, a piece for each of millions of rows would be no use.
    readback.segments = readback.data || contents_.can_afford(access) ? contents_.segments(access) : std::vector{whole};
    readback.last_upload = last_upload_;
    return readback;
  }

  TraceView view_;
  StepReader reader_;
  const std::vector<bool>* wanted_;
  Tracker tracker_;
  Contents contents_;
  Step step_;
  size_t count_ = 0;
  CommandNumber last_upload_ = 0;
  std::pair<Id, Blob> last_shown_;
  std::map<size_t, Readback> passed_;
};

uint64_t initialised_bytes(const Readback& readback) {
  uint64_t total = 0;
  for (const Contents::Segment& segment : readback.segments) total += segment.provenance.initialised ? segment.size : 0;
  return total;
}

/// One read-back on both sides, and in the probes.
struct Counterparts {
  Readback expected;
  Readback actual;
  std::vector<std::pair<Readback, Readback>> probes;

  /// Separate recordings can disagree on what was uploaded; bytes that either side wrote have to be compared.
  const Readback& fuller() const { return initialised_bytes(expected) > initialised_bytes(actual) ? expected : actual; }

  ReadbackPair pair(const CompareOptions& options) const {
    ReadbackPair result{fuller().access, fuller().segments, expected.view(), actual.view()};
    for (Contents::Segment& segment : result.segments) segment.provenance.tainted &= options.excuses_gaps;
    for (const auto& [plain, poisoned] : probes) result.probes.push_back({plain.view(), poisoned.view()});
    return result;
  }

  /// Two replays that agree because both left the work out have shown nothing.
  bool both_lack_the_work() const {
    const auto is_tainted = [](const Contents::Segment& segment) { return segment.provenance.tainted; };
    return expected.data == actual.data && std::ranges::all_of(fuller().segments, is_tainted);
  }
};

/// A source can choose its types by the macros of each device, whose results then cannot agree.
void warn_of_other_types(const Counterparts& both, TypeChoice& types, Comparison& comparison) {
  const auto type_in = [&](const Readback& side) -> const ValueType* {
    const auto typed =
        std::ranges::find_if(side.segments, [](const auto& each) { return each.provenance.typing.kernel != nullptr; });
    return typed == side.segments.end()
               ? nullptr
               : types.pointee(typed->provenance.typing.kernel, typed->provenance.typing.argument);
  };
  const ValueType* expected = type_in(both.expected);
  const ValueType* actual = type_in(both.actual);
  if (expected == nullptr || actual == nullptr) return;
  const auto text_of = [](const ValueType& type) {
    return type.components.size() == 1 ? type.components[0].scalar.name()
                                       : formatted("{} of {} bytes", type.name, type.size);
  };
  if (text_of(*expected) == text_of(*actual)) return;
  comparison.warnings.push_back(formatted(
      "{} holds {} on the expected side and {} on the actual one: the source takes its types from macros or options "
      "that differ, while the host's data stays as recorded",
      both.actual.access.memory->label(), text_of(*expected), text_of(*actual)));
}

/// The largest result of a kernel, and among equals the last.
bool is_better_example(const Comparison& comparison, const Mismatch& candidate, const Readback& readback) {
  const auto from_kernel = [](const Contents::Segment& segment) { return segment.provenance.writer.kernel != nullptr; };
  return candidate.size <= largest_example && (!comparison.example || candidate.size >= comparison.example->size) &&
         std::ranges::any_of(readback.segments, from_kernel);
}

void add_unverified(Comparison& comparison, const char* reason, CommandNumber command, uint64_t count = 1) {
  if (count == 0) return;
  comparison.unverified += count;
  std::vector<Unverified>& reasons = comparison.why_unverified;
  auto known = std::ranges::find(reasons, reason, &Unverified::reason);
  if (known == reasons.end()) known = reasons.insert(known, {reason, command});
  known->count += count;
}

/// Whether it holds nothing but what the host has uploaded since that command.
bool only_returns_upload(const Readback& readback, CommandNumber since) {
  return std::ranges::all_of(readback.segments, [&](const Contents::Segment& each) {
    const LastWriter& writer = each.provenance.writer;
    return !writer.kernel && writer.command > since && writer.command <= readback.last_upload;
  });
}

/// Returns where it has put the read-back, if that is now the most telling one.
Mismatch* tally(Comparison& comparison, Mismatch mismatch, const Readback* as_example) {
  const ValueComparison& values = mismatch.values;
  comparison.unwritten_bytes += values.unwritten_bytes;
  comparison.wants_probe |= values.wants_probe;
  comparison.has_unproven_bytes |= values.has_unproven_bytes;
  if (values.different == 0 && (values.excused > 0 || values.unwritten_bytes == mismatch.size)) {
    add_unverified(comparison,
                   values.excused > 0 ? "it differs, but depends on what the trace lacks" : "nothing wrote the memory",
                   mismatch.command);
    if (values.excused > 0 && comparison.excused++ == 0)
      comparison.warnings.push_back(mismatch.description +
                                    " differs, but depends on what the trace lacks, so it proves nothing");
    return nullptr;
  }
  ++comparison.compared;
  std::optional<Mismatch>* place = nullptr;
  comparison.outliers += values.outliers;
  if (values.different > 0) {
    comparison.values_different += values.different;
    comparison.largest_error = std::max(comparison.largest_error, values.largest_error);
    if (comparison.different++ == 0) place = &comparison.first;
  } else if (values.close > 0) {
    ++comparison.close;
    if (!comparison.least_close || values.largest_error > comparison.least_close->values.largest_error)
      place = &comparison.least_close;
  } else if (as_example != nullptr && comparison.different + comparison.close == 0 &&
             is_better_example(comparison, mismatch, *as_example)) {
    place = &comparison.example;
  }
  if (place == nullptr) return nullptr;
  *place = std::move(mismatch);
  if (place != &comparison.example) comparison.example.reset();
  return comparison.first && place != &comparison.first ? nullptr : &**place;
}

}  // namespace

Comparison compare_traces(TraceView expected_view, TraceView actual_view, const std::vector<ProbeView>& probes,
                          const CompareOptions& options, const std::vector<size_t>* partners) {
  Comparison comparison;
  const ChunkSources sources({actual_view.chunks, expected_view.chunks});
  TypeChoice types(sources, options.types);
  ShapeChoice shapes(options.shapes);
  Census expected_census(options.census_budget);
  Census actual_census(options.census_budget);
  bool is_all_equal = true;
  std::vector<bool> wanted;
  for (const size_t partner : partners != nullptr ? std::span(*partners) : std::span<const size_t>()) {
    if (partner == SIZE_MAX) continue;
    wanted.resize(std::max(wanted.size(), partner + 1));
    wanted[partner] = true;
  }
  Readbacks expected_side(expected_view, &wanted);
  Readbacks actual_side(actual_view);
  std::deque<Readbacks> probe_sides;
  for (const ProbeView& probe : probes) {
    for (const TraceView view : {probe.plain, probe.poisoned})
      probe_sides.emplace_back(view, probe.of_expected ? &wanted : nullptr);
  }
  std::optional<Counterparts> telling;
  Mismatch* telling_place = nullptr;
  size_t paired = 0;
  CommandNumber upload_after_difference = 0;
  for (size_t index = 0;; ++index) {
    std::future<std::optional<Readback>> ahead;
    if (partners == nullptr && expected_side.has_long_way())
      ahead = std::async([&] { return expected_side.take(index); });
    std::optional<Readback> actual = actual_side.take(index);
    std::optional<Readback> expected = ahead.valid() ? ahead.get() : std::nullopt;
    if (!actual) break;
    const size_t partner = partners != nullptr ? partners->at(index) : index;
    if (!expected && partner != SIZE_MAX) expected = expected_side.take(partner);
    paired += expected ? 1 : 0;
    if (actual->data) actual_census.add(actual->access.memory, actual->segments, actual->view());
    if (expected && expected->data) expected_census.add(expected->access.memory, expected->segments, expected->view());
    is_all_equal &= expected && expected->data == actual->data;
    const uint64_t size = actual->data ? actual->data->size : 0;
    if (!expected || !actual->data || !expected->holds(size)) {
      add_unverified(comparison,
                     !expected       ? "the expected side has no such read-back"
                     : !actual->data ? "the actual side has no result for it"
                                     : "the expected side has no result for it",
                     actual->command);
      continue;
    }
    Counterparts both{std::move(*expected), std::move(*actual)};
    for (size_t probe = 0; probe < probes.size(); ++probe) {
      auto plain = probe_sides[2 * probe].take(probes[probe].of_expected ? partner : index);
      auto poisoned = probe_sides[2 * probe + 1].take(probes[probe].of_expected ? partner : index);
      if (plain && plain->holds(size) && poisoned && poisoned->holds(size))
        both.probes.emplace_back(std::move(*plain), std::move(*poisoned));
    }
    if (!options.excuses_gaps && both.both_lack_the_work()) {
      add_unverified(comparison, "both sides lack the work that leads to it", both.actual.command);
      continue;
    }
    // Separate recordings each have the uploads of their own host.
    if (comparison.first && partners == nullptr && both.actual.last_upload > comparison.first->command) {
      if (upload_after_difference == 0) upload_after_difference = both.actual.last_upload;
      if (both.expected.data == both.actual.data && only_returns_upload(both.actual, comparison.first->command)) {
        add_unverified(comparison, "it only returns what the host uploaded after a read-back that differs",
                       both.actual.command);
        continue;
      }
    }
    for (const Contents::Segment& segment : both.actual.segments)
      shapes.overridden(*both.actual.access.memory, segment.provenance.typing);
    Mismatch mismatch{both.actual.command, both.actual.description, both.actual.access.memory, size,
                      compare_values(both.pair(options), types, options.tolerance)};
    if (auto* place = tally(comparison, std::move(mismatch), options.map_budget > 0 ? &both.actual : nullptr)) {
      telling_place = place;
      telling = std::move(both);
    }
  }
  add_unverified(comparison, "the actual side has no such read-back", 0, expected_side.count_all() - paired);
  if (upload_after_difference != 0) {
    comparison.warnings.push_back(
        formatted("after command {}, which differs, the host uploads new data (command {}); a replay uploads it as it "
                  "was recorded, so "
                  "later results need not be what the application would get",
                  comparison.first->command, upload_after_difference));
  }
  // With types of its own, so that it causes no warning about data that is equal.
  TypeChoice census_types(sources, options.types);
  comparison.actual_not_finite = actual_census.finish(census_types);
  comparison.expected_not_finite = is_all_equal ? comparison.actual_not_finite : expected_census.finish(census_types);
  comparison.idle_bounds = types.idle_bounds(options.tolerance);
  if (comparison.first && telling) warn_of_other_types(*telling, types, comparison);
  for (std::string& warning : types.warnings()) comparison.warnings.push_back(std::move(warning));
  // Differences that may be unwritten bytes are compared again, so they are not worth a probe of their shape yet.
  const bool is_final = !comparison.wants_probe || !probes.empty() || !options.shapes.probe;
  // Nor is the rounding of floats, which nearly every replay on another device has.
  const bool wants_shape = comparison.first || options.map_budget > 0 || !options.shapes.overrides.empty() ||
                           options.tolerance.integer || options.tolerance.outliers;
  if (telling && is_final && wants_shape) {
    const ReadbackPair pair = telling->pair(options);
    const std::optional<PictureShape> shape = shapes.place(pair, types, telling_place->values);
    telling_place->values.map = map_values(pair, telling_place->values, types, options, shape);
  } else if (telling) {
    telling_place->values.map = map_values(telling->pair(options), telling_place->values, types, options, std::nullopt);
  }
  for (std::string& warning : shapes.warnings()) comparison.warnings.push_back(std::move(warning));
  return comparison;
}

}  // namespace clr

#include "replay/verdict/comparer.hpp"

#include "replay/compare/value_map.hpp"
#include "replay/state/describe.hpp"

namespace clr {

std::string Difference::place() const {
  const LastWriter& writer = values.writer;
  return writer.kernel && writer.argument ? describe_argument(*writer.kernel, *writer.argument) + ", " + memory->label()
                                          : memory->label();
}

Difference Comparer::compare(const ReadbackPair& pair) {
  Difference difference{pair.access.memory, compare_values(pair, types_, options_.tolerance)};
  if (difference.values.different == 0) return difference;
  const std::optional<PictureShape> shape = shapes_.place(pair, types_, difference.values);
  difference.values.map = map_values(pair, difference.values, types_, options_, shape);
  return difference;
}

void Comparer::add(const Access& access, const Contents& contents, const Blob& expected, const Blob& actual,
                   Differences& to, const OnDifference& on_difference) {
  if (expected == actual || expected.size != actual.size) return;
  ReadbackPair pair{access, contents.segments(access), {&expected, &chunks_}, {&actual, &chunks_}, {}, &known_scales_};
  if (on_difference) pair.on_difference = std::bind_front(std::cref(on_difference), access.memory);
  // Both sides started from the same bytes, so nothing excuses a difference.
  for (Contents::Segment& segment : pair.segments) {
    segment.provenance.initialised = true;
    segment.provenance.tainted = false;
  }
  Difference difference = compare(pair);
  if (difference.values.different > 0 || difference.values.close > 0)
    (difference.values.different > 0 ? to.different : to.close).push_back(std::move(difference));
}

Differences Comparer::compare(std::span<const Work> works, const Results& expected, const Results& actual,
                              const OnDifference& on_difference) {
  Differences differences;
  if (expected.after == actual.after && expected.readbacks == actual.readbacks) return differences;
  Contents contents;
  for (const Work& work : works) {
    if (work.step.as<Release>() == nullptr) contents.apply(work.step, work.effects);
    const CommandNumber number = work.step.number;
    if (work.step.as<Read>() != nullptr && expected.readbacks.contains(number) && actual.readbacks.contains(number))
      add(work.effects.accesses[0], contents, expected.readbacks.at(number), actual.readbacks.at(number), differences);
  }
  for (const auto& [id, use] : roots_of(works)) {
    const Access whole{use.root, use.root->in_root({}, use.root->whole())};
    if (expected.after.contains(id) && actual.after.contains(id))
      add(whole, contents, expected.after.at(id), actual.after.at(id), differences, on_difference);
  }
  return differences;
}

Differences Comparer::compare(std::span<const Step> steps, const Results& expected, const Results& actual) {
  Differences differences;
  if (expected.readbacks == actual.readbacks) return differences;
  Tracker tracker;
  Contents contents;
  for (const Step& step : steps) {
    const Effects& effects = tracker.apply(step);
    contents.apply(step, effects);
    if (!effects.accesses.empty() && expected.readbacks.contains(step.number) && actual.readbacks.contains(step.number))
      add(effects.accesses[0], contents, expected.readbacks.at(step.number), actual.readbacks.at(step.number),
          differences);
    if (!differences.agree()) break;
  }
  return differences;
}

}  // namespace clr

#include "replay/diagnose/nan_census.hpp"

#include <utility>

#include "replay/state/describe.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t works_in_window = 512;
constexpr uint64_t bytes_in_window = uint64_t{256} << 20;
constexpr size_t most_checkpoints = 4;

uint64_t bytes_moved(const Work& work) {
  return work.is_launch() || work.effects.accesses.empty() ? 0 : work.effects.accesses[0].where.rows.packed_size();
}

}  // namespace

void NanCensus::add(const std::shared_ptr<const Work>& work, std::vector<Count>& counts) {
  const std::vector<Access>& accesses = work->effects.accesses;
  const auto count = [&](const MemoryRef& memory, bool is_given, bool is_before) {
    const FloatLayout& layout = layouts_[memory->root];
    if (layout.type != nullptr) counter_.add(root_of(memory), layout);
    counts.push_back({index_, 0, layout, is_given, is_before, root_of(memory), work});
  };
  const auto retype = [&](const MemoryRef& memory, const FloatLayout& layout) {
    // A pointer to a vector names the same floats as one to its lane.
    const auto lanes_of = [](const FloatLayout& each) {
      return each.type != nullptr &&
                     each.type->size == each.type->components.size() * each.type->components[0].scalar.size &&
                     std::ranges::all_of(
                         each.type->components,
                         [&](const Component& it) { return it.scalar == each.type->components[0].scalar; })
                 ? each.type->components[0].scalar.size
                 : 0;
    };
    FloatLayout& known = layouts_[memory->root];
    if (known == layout || (lanes_of(layout) != 0 && lanes_of(layout) == lanes_of(known))) return;
    known = layout;
    count(memory, true, true);
  };
  if (work->step.as<Copy>() != nullptr && layouts_[accesses[0].memory->root].type != nullptr &&
      layouts_[accesses.back().memory->root].type == nullptr)
    retype(accesses.back().memory, {layouts_[accesses[0].memory->root].type,
                                    accesses.back().where.offset % layouts_[accesses[0].memory->root].type->size});
  for (const Access& access : accesses) {
    if (!work->is_launch() || !access.argument) continue;
    Typing typing = Typing::by_argument(work->effects.kernel, access);
    if (const CreateImage* image = access.memory->as_image())
      typing = {.format = image->format, .pixel_size = image->pixel_size};
    const FloatLayout layout = FloatLayout::of(testbed_.comparer.types().type_of(*access.memory, typing), typing.base);
    if (layout.type != nullptr || access.writes) retype(access.memory, layout);
  }
  batch_.add(*work);
  std::set<Id> counted;
  for (const Access& access : accesses) {
    if (access.writes && layouts_[access.memory->root].type != nullptr && work->step.as<Release>() == nullptr &&
        counted.insert(access.memory->root).second)
      count(access.memory, !work->is_launch() && work->step.as<Copy>() == nullptr, false);
  }
}

void NanCensus::look_at(size_t index, const Work& read, const FloatLayout& layout, const Blob& data) {
  const Access& access = read.effects.accesses[0];
  const auto first_in = [&](const Blob& blob) {
    const Bytes bytes = read_blob(blob, testbed_.pool);
    const std::vector<NotFinite> found = not_finite_in(bytes, layout, access.where.offset);
    return found.empty() ? "" : found[0].scalar.text(&bytes[found[0].offset]);
  };
  std::string value = layout_with_any(access.memory->root, index) != nullptr ? first_in(data) : "";
  if (!value.empty()) return arrivals_.push_back({index, read, std::move(value)});
  if (testbed_.trace.survey.is_edited || !read.step.readback || *read.step.readback == data || !diagnosis_.complete ||
      first_in(*read.step.readback).empty())
    return;
  diagnosis_.complete = false;
  diagnosis_.warnings.add(
      formatted("in the recording {} returns a value that is not finite, and here it does not; \"clreplay diagnose\" "
                "without --nan looks for the difference",
                read.description()));
}

bool NanCensus::run_window() {
  const size_t start = index_;
  std::vector<Work> works;
  std::vector<Count> counts;
  std::map<size_t, FloatLayout> reads;
  uint64_t bytes = 0;
  for (Work work; works.size() < works_in_window && bytes < bytes_in_window &&
                  2 * counts.size() < NotFiniteCounter::most_counts && reader_.next(work);
       ++index_) {
    bytes += bytes_moved(work);
    if (work.step.as<Read>() != nullptr) reads[index_] = layouts_[work.effects.accesses[0].memory->root];
    diagnosis_.launches_compared += work.is_launch() ? 1 : 0;
    add(std::make_shared<const Work>(works.emplace_back(std::move(work))), counts);
  }
  if (works.empty()) return false;
  testbed_.doing("looking for values that are not finite", works[0].step.number);
  const auto [results, values] = counter_.send(state_);
  if (results.stop)
    throw Error(formatted("{} stops at {}: {}; \"clreplay diagnose\" without --nan looks into that", diagnosis_.suspect,
                          describe_command(testbed_.trace.file, results.stop->command), results.stop->reason));
  bool is_rising = false;
  auto value = values.begin();
  for (Count& count : counts) {
    count.values = count.layout.type != nullptr ? *value++ : 0;
    std::vector<Count>& history = histories_[count.root->id];
    const uint32_t earlier = history.empty() ? 0 : history.back().values;
    is_rising |= count.values > earlier && !count.is_given;
    if (count.values != earlier) history.push_back(std::move(count));
  }
  if (is_rising && !was_rising_ && checkpoints_.size() > most_checkpoints)
    checkpoints_.erase(std::prev(checkpoints_.end()));
  if (is_rising && !was_rising_) checkpoints_[start] = state_;
  was_rising_ = is_rising;
  for (const auto& [index, layout] : reads) {
    const Work& read = works[index - start];
    if (layout.type != nullptr) look_at(index, read, layout, results.readbacks.at(read.step.number));
  }
  advance(state_, results, works);
  std::vector<const State*> kept{&state_};
  for (const auto& [index, state] : checkpoints_) kept.push_back(&state);
  testbed_.pool.keep_only(kept);
  return true;
}

std::optional<NanCensus::Arrival> NanCensus::next_arrival() {
  while (arrivals_.empty()) {
    if (!run_window()) return std::nullopt;
  }
  Arrival arrival = std::move(arrivals_.front());
  arrivals_.pop_front();
  return arrival;
}

std::span<const NanCensus::Count> NanCensus::counts_before(Id root, size_t index) const {
  if (!histories_.contains(root)) return {};
  const std::vector<Count>& history = histories_.at(root);
  return {history.begin(), std::ranges::partition_point(history, [&](const Count& each) {
            return each.index < index || (each.index == index && each.is_before);
          })};
}

const FloatLayout* NanCensus::layout_with_any(Id root, size_t index) const {
  const std::span<const Count> counts = counts_before(root, index);
  return !counts.empty() && counts.back().values > 0 ? &counts.back().layout : nullptr;
}

std::optional<NanCensus::Onset> NanCensus::onset_before(Id root, size_t index) const {
  const Count* onset = nullptr;
  uint32_t given = 0;
  uint32_t earlier = 0;
  for (const Count& count : counts_before(root, index)) {
    if (count.values > earlier && (count.is_given || excused_.contains({root, count.index})))
      given += count.values - earlier;
    given = std::min(given, count.values);
    earlier = count.values;
    if (count.values == given || onset == nullptr) onset = count.values > given ? &count : nullptr;
  }
  return onset != nullptr ? std::optional(Onset{onset->index, *onset->work, onset->root, onset->layout}) : std::nullopt;
}

std::string NanCensus::first_giver(Id root) const {
  const std::span<const Count> counts = counts_before(root, SIZE_MAX);
  return counts.empty() ? "" : (counts[0].is_before ? "before " : "since ") + counts[0].work->description();
}

State NanCensus::state_before(size_t index, Bench& bench) {
  const auto& [start, checkpoint] = *std::prev(checkpoints_.upper_bound(index));
  State state = checkpoint;
  WorkReader reader(testbed_.trace.file);
  std::vector<Work> works;
  Work work;
  for (size_t at = 0; at < index && reader.next(work); ++at) {
    if (at >= start && work.step.as<Read>() == nullptr) works.push_back(std::move(work));
    if (works.empty() || (works.size() < 8 * works_in_window && at + 1 < index)) continue;
    const Results results = bench.run(works, state);
    if (results.stop) throw Error("a second run of the same launches stops: " + results.stop->reason);
    advance(state, results, std::exchange(works, {}));
  }
  return state;
}

}  // namespace clr

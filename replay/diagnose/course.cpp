#include "replay/diagnose/course.hpp"

namespace clr {

Course::Course(WatchedKernel& kernel, const WatchLog& watch_log) : kernel_(kernel), watch_log_(watch_log) {
  for (uint32_t item = 0; item < watch_log.plan().items.size(); ++item) {
    for (const WatchLog::Entry& entry : watch_log.entries(item)) moments_.push_back({item, &entry});
  }
  std::ranges::stable_sort(moments_, {}, [](const Moment& each) { return each.entry->barriers; });
}

Logged Course::value_in(const WatchLog& other, size_t index) const {
  const auto& [item, entry] = moments_[index];
  return {other, item, site(index).logged, other.value(item, *entry)};
}

Visit Course::visit(size_t index) const {
  const NodeSpot& spot = site(index).spot;
  return {watch_log_.plan().items.id(moments_[index].item), kernel_.place_of(spot), kernel_.text_of(site(index))};
}

WatchPlan Course::forcing(size_t count, uint64_t window) const {
  WatchPlan plan = watch_log_.plan();
  plan.window = window;
  plan.forced.assign(plan.items.size(), 0);
  for (const Moment& moment : std::span(moments_).first(count)) plan.forced[moment.item] = moment.entry->at + 1;
  return plan;
}

std::optional<size_t> Course::last(size_t end, const std::function<bool(size_t)>& test) const {
  while (end-- > 0) {
    if (test(end)) return end;
  }
  return std::nullopt;
}

bool Course::stores_to(size_t index, const Work& launch, Id root, uint64_t offset) const {
  if (site(index).kind != StepKind::address) return false;
  const std::optional<NamedAddress> address = value(index).address();
  const std::optional<uint32_t> argument = address ? kernel_.code().memories[address->memory].argument : std::nullopt;
  return argument && std::ranges::any_of(launch.effects.accesses, [&](const Access& access) {
           return access.argument == argument && access.memory->root == root &&
                  offset - (access.pointer + address->offset) < site(index).logged.extent;
         });
}

Parts::Parts(WatchedKernel& kernel, const WatchOptions& options, WatchLog watch_log, size_t item)
    : kernel_(kernel),
      code_(kernel.code(options)),
      unit_(kernel.site(*options.focus).spot.unit),
      watch_log_(std::move(watch_log)),
      item_(item) {
  for (size_t number = 0; number < code_.parts.size(); ++number) {
    if (!code_.parts[number].logged.points_into) numbers_.push_back(number);
  }
}

std::optional<Logged> Parts::value_of(const Part& part) const {
  const ByteSpan bytes = watch_log_.value(item_, part);
  return bytes.empty() ? std::nullopt : std::optional(Logged{watch_log_, item_, part.logged, bytes});
}

std::optional<NamedAddress> Parts::address(size_t index) const {
  const size_t next = numbers_[index] + 1;
  const std::optional<Logged> logged = next < code_.parts.size() ? value_of(code_.parts[next]) : std::nullopt;
  return logged ? logged->address() : std::nullopt;
}

std::vector<size_t> Parts::within(std::optional<size_t> whole) const {
  const size_t number = whole ? numbers_[*whole] : SIZE_MAX;
  std::vector<size_t> found;
  for (size_t index = 0; index < size(); ++index) {
    if (part(index).whole.value_or(SIZE_MAX) == number && value(index)) found.push_back(index);
  }
  return found;
}

std::vector<size_t> Parts::operands_of(std::optional<size_t> whole) const {
  constexpr size_t most_operands = 16;
  std::vector<size_t> below = within(whole);
  const size_t direct = below.size();
  for (size_t at = 0; at < below.size(); ++at) std::ranges::copy(within(below[at]), std::back_inserter(below));
  std::vector<size_t> operands;
  std::set<std::string> texts;
  for (size_t at = 0; at < below.size() && operands.size() < most_operands; ++at) {
    if ((at < direct || part(below[at]).is_load) && texts.insert(kernel_.text_of(spot(below[at]))).second)
      operands.push_back(below[at]);
  }
  return operands;
}

}  // namespace clr

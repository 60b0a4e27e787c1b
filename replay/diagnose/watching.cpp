#include "replay/diagnose/watching.hpp"

#include <bit>
#include <utility>

#include "replay/diagnose/divergence.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// The windows of all watched work-items together, in words.
constexpr std::array<uint64_t, 3> log_sizes{1U << 18, 1U << 21, 1U << 24};
/// A forced value can keep a loop from ever ending.
constexpr double least_seconds_when_forced = 20;
constexpr double patience = 10;

Size3 group_size_of(const Work& launch) {
  Step step = launch.step;
  choose_plausible_groups(step);
  Size3 size = step.as<Launch>()->local;
  for (uint64_t& length : size) length = std::max<uint64_t>(length, 1);
  return size;
}

}  // namespace

ItemBox Scene::items_of(const std::optional<GroupBox>& groups) const {
  const Size3 local = group_size_of(launch);
  ItemBox box;
  for (uint32_t axis = 0; axis < grid().dimensions; ++axis) {
    box.origin[axis] = grid().offset[axis] + (groups ? groups->first[axis] * local[axis] : 0);
    box.extent[axis] = groups ? groups->count[axis] * local[axis] : grid().global[axis];
  }
  return box;
}

std::optional<GroupBox> Scene::group_of(const Size3& item) const {
  if (!slicer()) return std::nullopt;
  const Size3 local = group_size_of(launch);
  GroupBox group;
  for (uint32_t axis = 0; axis < grid().dimensions; ++axis)
    group.first[axis] = (item[axis] - grid().offset[axis]) / local[axis];
  return group;
}

Bytes Scene::value_in(const Results& results, Id root, uint64_t offset, Scalar scalar) const {
  Bytes bytes(scalar.size);
  read_blob(results.after.at(root), testbed.pool, offset, {bytes.data(), bytes.size()});
  return bytes;
}

Stepping Scene::blank_stepping(const Configuration& device) const {
  return {.launch = launch.effects.launch,
          .kernel = launch.effects.kernel,
          .suspect = device.label(),
          .item = grid().offset,
          .dimensions = grid().dimensions};
}

std::string name_of_byte(const Scene& scene, const Watched& code, Id root, uint64_t offset) {
  std::string name;
  for (const Access& access : scene.launch.effects.accesses) {
    if (access.memory->root != root || !access.writes) continue;
    const auto named = std::ranges::find(code.memories, access.argument, &NamedMemory::argument);
    if (access.argument && named != code.memories.end() && access.pointer <= offset &&
        offset < access.where.bounds().end)
      return formatted("{} + {}", named->name, counted(offset - access.pointer, "byte"));
    name = formatted("byte {} of {}", offset, root_of(access.memory)->label());
  }
  return name;
}

void attach(Stepping stepping, Finding& finding) {
  if (stepping.first) {
    finding.stepping = std::make_shared<const Stepping>(std::move(stepping));
  } else if (!stepping.obstacle.empty()) {
    finding.add(Evidence::Kind::no_statement, {.quote = stepping.obstacle});
  }
}

ItemBox Watching::confine_to_writer(Id root, Range bytes) {
  const std::optional<Slicer> slicer =
      work_items_of(scene_.grid()) > most_items_unsliced ? scene_.slicer() : std::nullopt;
  const std::optional<GroupBox> groups =
      slicer ? group_that_changes(scene_.testbed, *slicer, scene_.before, root, bytes, device_) : std::nullopt;
  const ItemBox items = scene_.items_of(groups);
  if (items.size() > most_items_watched)
    throw Error("the launch is too large to watch, and no work-group stores the value when it runs alone");
  if (groups && slicer->stands_for_whole()) confine_to(groups);
  return items;
}

WatchPlan Watching::zoom(const WatchOptions& options, const ItemBox& items, const Telling& telling) {
  const uint64_t window = log_sizes[1] / items.size();
  const uint64_t stretches = std::bit_floor(std::max<uint64_t>(window / 8, 4));
  WatchPlan plan{items, 2 * kernel_->code().sites.size() + stretches * clr_digest_words,
                 std::vector<uint64_t>(items.size())};
  plan.shift = 62;
  const WatchLog lengths = survey(options, plan);
  uint64_t length = 0;
  for (size_t item = 0; item < items.size(); ++item) length = std::max<uint64_t>(length, lengths.length(item));
  for (; length > window / 2; length = uint64_t{1} << plan.shift) {
    plan.shift = static_cast<uint32_t>(std::bit_width((length - 1) / stretches));
    const WatchLog digests = survey(options, plan);
    const auto is_telling = telling(digests);
    for (size_t item = 0; item < items.size(); ++item) {
      const uint64_t last =
          std::min(stretches - 1, static_cast<uint64_t>(std::max<int64_t>(digests.length(item) - 1, 0)) >> plan.shift);
      uint64_t stretch = 0;
      while (stretch < last && !is_telling(item, stretch)) ++stretch;
      plan.starts[item] += stretch << plan.shift;
    }
  }
  for (uint64_t& start : plan.starts) start -= std::min(start, window / 4);
  return {items, window, plan.starts};
}

uint64_t Watching::turn_of(const WatchOptions& options, const WatchLog& watch_log, size_t item,
                           const WatchLog::Entry& entry) {
  const uint64_t within =
      std::ranges::count(watch_log.entries(item).data(), &entry, entry.site, &WatchLog::Entry::site);
  const WatchPlan& plan = watch_log.plan();
  if (plan.starts.empty()) return within;
  return within + survey(options, {plan.items, 2 * kernel_->code().sites.size(), plan.starts})
                      .executions_before_window(item, entry.site);
}

MemoryRef Watching::memory(Purpose purpose, uint64_t size) {
  MemoryRef& memory = memories_[{purpose, size}];
  if (memory) return memory;
  const Id id = added_number();
  return memory = std::make_shared<const MemoryInfo>(
             MemoryInfo{.id = id, .root = id, .size = size, .creation = CreateBuffer{id, 0, 0, size}});
}

void Watching::finish() {
  std::vector<Work> releases;
  for (const auto& [key, memory] : std::exchange(memories_, {}))
    releases.push_back({{added_number(), Release{memory->id}}, {{{.memory = memory}}}});
  scene_.testbed.release(releases);
}

void Watching::force(const WatchLog& written, const Bytes& log) {
  forced_ = scene_.testbed.pool.store(log);
  forced_area_ = written.area();
}

Work Watching::confined(const Work& launch) const {
  return groups_ ? Slicer::of(launch, scene_.features, scene_.testbed.versions)->slice(*groups_) : launch;
}

Results Watching::run_plain() {
  scene_.testbed.forget_contents();
  return scene_.testbed.run(device_, confined(scene_.launch), scene_.before);
}

Watching::Outcome Watching::run(const WatchOptions& options, const WatchPlan& plan, WatchVariant variant) {
  Testbed& testbed = scene_.testbed;
  const Watched& code = kernel_->code(options);
  variant.unoptimised = device_.flags.add == unoptimised({}).flags.add;
  if (names_group_size_) variant.required_group = group_size_of(scene_.launch);
  Blob& zeros = zeros_[plan.log_bytes(code)];
  if (zeros.size == 0) zeros = testbed.pool.store(Bytes(plan.log_bytes(code)));
  const bool is_forced = !plan.forced.empty();
  const WatchPlan nothing;

  Work launch = scene_.launch;
  KernelState kernel = *launch.kernel;
  kernel.info = kernel_->version(options, variant);
  KernelArguments arguments(std::move(kernel), code.own_arguments);
  State before = scene_.before;
  const auto pass = [&](Purpose purpose, const Blob& content) {
    const MemoryRef buffer = memory(purpose, content.size);
    before[buffer->id] = content;
    arguments.add_memory(buffer);
    launch.effects.accesses.push_back({.memory = buffer, .reads = true, .writes = purpose == Purpose::log});
    return buffer->id;
  };
  const Id log = pass(Purpose::log, zeros);
  pass(Purpose::forced, is_forced ? forced_ : testbed.pool.store(Bytes(nothing.log_bytes(code))));
  pass(Purpose::plan, testbed.pool.store(plan.encoded(code, is_forced ? forced_area_ : 0)));
  launch.kernel = arguments.state();

  const bool may_hang = is_forced && !options.focus;
  const double timeout = may_hang ? std::max(least_seconds_when_forced, patience * longest_run_) : most_seconds_;
  testbed.forget_contents();
  Outcome outcome{testbed.run(device_, confined(launch), before, {}, timeout)};
  // Watches need registers, and a GPU's compiler leaves room for large groups only if it is told of them.
  if (outcome.results.stopped_as(StopKind::failed) && !names_group_size_ && scene_.grid().local != Size3{}) {
    names_group_size_ = true;
    return run(options, plan, variant);
  }
  if (outcome.results.stop) return outcome;
  longest_run_ = std::max(longest_run_, outcome.results.seconds);
  outcome.watch_log.emplace(code, plan, scene_.launch,
                            read_blob(outcome.results.after.extract(log).mapped(), testbed.pool));
  return outcome;
}

WatchLog Watching::survey(const WatchOptions& options, const WatchPlan& plan) {
  Outcome outcome = run(options, plan, {.surveys = true});
  if (outcome.watch_log) return std::move(*outcome.watch_log);
  throw Error(formatted("with watches in it, on {} {}", device_.label(), outcome.results.stop->reason));
}

Watching::Outcome Watching::log_all(const WatchOptions& options, const ItemBox& items) {
  Outcome outcome;
  for (const uint64_t words : log_sizes) {
    outcome = run(options, {items, words / items.size()});
    if (!outcome.watch_log || !outcome.watch_log->overflows()) break;
  }
  return outcome;
}

std::array<std::shared_ptr<WatchedKernel>, 2> watched_kernels(const Scene& scene, const Configuration& suspect,
                                                              const Configuration& reference) {
  const bool has_doubles =
      has_extension(suspect.target.device, "cl_khr_fp64") && has_extension(reference.target.device, "cl_khr_fp64");
  const auto as_seen_by = [&](const Configuration& compiler) {
    return std::make_shared<WatchedKernel>(scene.launch.effects.kernel, scene.testbed.benches, compiler, has_doubles);
  };
  const std::shared_ptr<WatchedKernel> suspects = as_seen_by(suspect);
  if (!scene.features.device_dependent || suspect.label() == reference.label()) return {suspects, suspects};
  const std::shared_ptr<WatchedKernel> references = as_seen_by(reference);
  return {suspects, references->lines_up_with(*suspects) ? references : suspects};
}

}  // namespace clr

#include "replay/trials/rig.hpp"

#include <bit>
#include <utility>

#include "trace/opencl.hpp"

namespace clr {
namespace {

constexpr uint64_t least_scratch = 4096;
// Groups this small fit every device, and a fixed size spares a driver that compiles for each.
constexpr uint64_t digest_group = 32;
constexpr uint64_t most_digest_items = 1U << 16;

/// Adds arguments after those that a kernel has.
class Arguments {
 public:
  Arguments(KernelState state, uint32_t first) : state_(std::move(state)), next_(first) {}

  void add(ArgKind kind, Id object, uint64_t amount, Bytes value) {
    state_.arguments[next_] = {0, next_, kind, object, amount, std::move(value)};
    ++next_;
  }
  void add_memory(const MemoryRef& memory) { add(ArgKind::object, memory->id, 0, {}); }
  template <class Value>
  void add_value(const Value& value) {
    add(ArgKind::value, 0, 0, copy_bytes(&value, sizeof value));
  }
  std::shared_ptr<const KernelState> state() { return std::make_shared<const KernelState>(std::move(state_)); }

 private:
  KernelState state_;
  uint32_t next_;
};

const KernelRef& digest_kernel() {
  static const std::string text = std::string(assets::protocol_h).append(assets::digest_cl);
  static const ProgramInfo program{{.content = Blob::holding(bytes_of(text))}, Build{}};
  static const auto kernel =
      std::make_shared<const KernelInfo>(KernelInfo{"clr_digest", std::make_shared<const ProgramInfo>(program)});
  return kernel;
}

/// Without the padding of an image's rows.
uint64_t packed_size(const MemoryInfo& root) { return root.in_root({}, root.whole()).rows.packed_size(); }

}  // namespace

MemoryRef Rig::scratch(Purpose purpose, uint64_t size, size_t index) {
  MemoryRef& memory = scratch_[{purpose, index}];
  if (memory && memory->size >= size) return memory;
  if (memory) add(Release{memory->id}, {memory});
  const Id id = added_number();
  size = std::max(size, least_scratch);
  return memory = std::make_shared<const MemoryInfo>(
             MemoryInfo{.id = id, .root = id, .size = size, .creation = CreateBuffer{id, 0, 0, size}});
}

// No use counts as a write, so the bench neither downloads the memory nor takes it for changed.
Work& Rig::add(Command command, const std::vector<MemoryRef>& uses) {
  Work& work = works_.emplace_back(Work{{added_number(), std::move(command)}});
  for (const MemoryRef& memory : uses) work.effects.accesses.push_back({.memory = memory, .reads = true});
  return work;
}

void Rig::clear(const MemoryRef& memory, uint64_t size) {
  add(Fill{{}, {memory->id}, Shape::linear(size), Bytes(size % 16 == 0 ? 16 : 4)}, {memory});
}

void Rig::save(const Subject& subject) {
  size_t index = 0;
  for (const auto& [id, root] : subject.layout.written_roots) {
    const MemoryRef backup = scratch(Purpose::backup, packed_size(*root), index++);
    add(Copy{{}, {id}, {backup->id}, root->whole()}, {root, backup});
  }
}

void Rig::add_digest(const MemoryRef& log, const MemoryRef& root, uint32_t salt) {
  const uint64_t size = packed_size(*root);
  MemoryRef data = root;
  if (root->image || root->allocation || (root->flags & CL_MEM_WRITE_ONLY) != 0) {
    data = scratch(Purpose::staging, size);
    add(Copy{{}, {root->id}, {data->id}, root->whole()}, {root, data});
  }
  const uint64_t pieces = size / 16 + 1;
  const uint64_t share = std::max<uint64_t>(64, pieces / most_digest_items + 1);
  const uint64_t groups = pieces / share / digest_group + 1;
  Arguments arguments({digest_kernel()}, 0);
  arguments.add_memory(log);
  arguments.add_memory(data);
  arguments.add_value(size);
  arguments.add_value(static_cast<uint32_t>(share));
  arguments.add_value(salt);
  add(Launch{.global = {groups * digest_group, 0, 0}, .local = {digest_group, 0, 0}}, {log, data}).kernel =
      arguments.state();
}

void Rig::add_launch(Work launch, const Subject& subject, Effect effect) {
  launch.step.number = added_number();
  for (Access& access : launch.effects.accesses)
    access.writes = effect == Effect::kept && subject.layout.written_roots.contains(access.memory->root);
  works_.push_back(std::move(launch));
}

size_t Rig::finish(const Subject& subject, const MemoryRef& log, uint64_t size, Awaited awaited, Effect effect) {
  awaited.launch = works_.back().step.number;
  uint32_t index = 0;
  for (const auto& [id, root] : subject.layout.written_roots) {
    add_digest(log, root, index * 0x9e3779b9);
    const MemoryRef& backup = scratch_.at({Purpose::backup, index++});
    if (effect == Effect::undone) add(Copy{{}, {backup->id}, {id}, root->whole()}, {backup, root});
  }
  awaited.read = add(Read{{}, {log->id}, Shape::linear(size)}, {log}).step.number;
  awaited_.push_back(awaited);
  return awaited_.size() - 1;
}

size_t Rig::add_plain(const Subject& subject, Effect effect) {
  constexpr uint64_t size = clr_log_summary_words * sizeof(uint32_t);
  const MemoryRef log = scratch(Purpose::log, size);
  clear(log, size);
  add_launch(subject.launch, subject, effect);
  return finish(subject, log, size, {}, effect);
}

size_t Rig::add(const Subject& subject, const Trial& trial, Effect effect) {
  const Instrumented& code = subject.code();
  Variant variant = trial.variant;
  variant.unoptimised = bench_.configuration().flags.add == unoptimised({}).flags.add;
  const Layout& layout = subject.layout;
  const uint64_t size = log_size(subject, trial);
  const MemoryRef log = scratch(Purpose::log, size);
  clear(log, size);
  const Bytes content = variant.detailed || variant.sliced || code.traits.lookups ? input_of(subject, trial) : Bytes();
  const MemoryRef input = scratch(Purpose::input, content.size());
  if (!content.empty())
    add(Write{{}, {input->id}, Shape::linear(content.size())}, {input}).step.upload = Blob::holding(content);
  const bool signs = trial.level != clr_watching && trial.level != clr_history;
  const uint64_t shadow_size = signs ? trial.cells.size() * sizeof(uint32_t) * (variant.detailed ? 2 : 1) : 0;
  const MemoryRef shadow = scratch(Purpose::shadow, shadow_size);
  if (shadow_size > 0) clear(shadow, shadow_size);
  const MemoryRef spare = scratch(Purpose::spare, 2 * spare_size(code, AddressSpace::global));
  if (variant.detailed) clear(spare, 2 * spare_size(code, AddressSpace::global));

  Work launch = subject.launch;
  KernelState state = *launch.kernel;
  state.info = subject.kernel->version(variant);
  Arguments arguments(std::move(state), code.own_arguments);
  for (const MemoryRef& memory : {log, input, shadow, spare}) {
    arguments.add_memory(memory);
    launch.effects.accesses.push_back({.memory = memory, .reads = true});
  }
  arguments.add(ArgKind::no_data, 0, sizeof(uint32_t) * (variant.shadow_is_local ? layout.group_cells : 1), {});
  arguments.add_value(std::array{trial.cells.begin, trial.cells.size(), layout.global_cells, layout.group_cells});
  arguments.add_value(std::array<uint32_t, 8>{
      trial.level, trial.fill * 0x01010101U, static_cast<uint32_t>(trial.varied.begin),
      static_cast<uint32_t>(trial.varied.end), trial.direction, trial.kept_site, trial.log_room});
  for (const uint32_t object : code.described) {
    arguments.add_value(layout.entries[object].sizes);
    if (code.objects[object].kind == TypeKind::image) arguments.add_value(layout.entries[object].cell);
  }
  launch.kernel = arguments.state();
  Launch& grid = *launch.step.as<Launch>();
  grid.local = subject.local;
  if (variant.sliced) {
    grid.offset = {};
    grid.global = subject.local;
    grid.global[0] *= subject.slice.size();
  }
  add_launch(std::move(launch), subject, effect);
  const uint64_t receipts =
      code.traits.gathers && !variant.measures_groups ? std::min<uint64_t>(subject.groups(), clr_receipts) : 0;
  return finish(subject, log, size, {0, variant.detailed ? code.sites.size() : 0, trial.level, receipts}, effect);
}

Rig::Outcome Rig::run(const State& before) {
  const std::vector<Awaited> awaited = std::exchange(awaited_, {});
  Outcome outcome{bench_.run(std::exchange(works_, {}), before)};
  if (outcome.results.stop) return outcome;
  for (const Awaited& each : awaited) {
    const auto log = outcome.results.readbacks.extract(each.read);
    outcome.sightings.push_back(read_log(read_blob(log.mapped(), pool_), each.sites, each.level));
    outcome.sightings.back().seconds = outcome.results.times[each.launch];
    if (std::cmp_less(std::popcount(outcome.sightings.back().flags >> clr_receipts_at), each.receipts))
      outcome.results.stop = Stop{StopKind::crashed, each.launch, "it loses their reports, so they may be miscompiled"};
  }
  return outcome;
}

}  // namespace clr

#include "replay/trials/rig.hpp"

#include <bit>
#include <utility>

namespace clr {

void Rig::add_digest(const MemoryRef& log, const MemoryRef& root, uint32_t salt) {
  constexpr uint64_t most_items = 1U << 16;
  static const auto kernel =
      std::make_shared<const KernelInfo>(KernelInfo{"clr_digest", runtime_program(assets::digest_cl)});
  const uint64_t size = packed_size_of(*root);
  const MemoryRef data = as_buffer(root);
  const uint64_t pieces = size / 16 + 1;
  const uint64_t share = std::max<uint64_t>(64, pieces / most_items + 1);
  KernelArguments arguments({kernel}, 0);
  arguments.add_memory(log);
  arguments.add_memory(data);
  arguments.add_value(size);
  arguments.add_value(static_cast<uint32_t>(share));
  arguments.add_value(salt);
  add_launch(std::move(arguments), pieces / share + 1, {log, data});
}

void Rig::add_trial(Work launch, const Subject& subject, Effect effect) {
  launch.step.number = added_number();
  for (Access& access : launch.effects.accesses)
    access.writes = effect == Effect::kept && subject.layout.written_roots.contains(access.memory->root);
  add(launch);
}

size_t Rig::finish(const Subject& subject, const MemoryRef& log, uint64_t size, Awaited awaited, Effect effect) {
  awaited.launch = last_number();
  uint32_t index = 0;
  for (const auto& [id, root] : subject.layout.written_roots) add_digest(log, root, index++ * 0x9e3779b9);
  if (effect == Effect::undone) restore(subject.layout.written_roots);
  awaited.read = read(log, {0, size});
  awaited_.push_back(awaited);
  return awaited_.size() - 1;
}

size_t Rig::add_plain(const Subject& subject, Effect effect) {
  constexpr uint64_t size = clr_log_summary_words * sizeof(uint32_t);
  const MemoryRef log = scratch(Scratch::log, size);
  clear(log, size);
  add_trial(subject.launch, subject, effect);
  return finish(subject, log, size, {}, effect);
}

size_t Rig::add(const Subject& subject, const Trial& trial, Effect effect) {
  const Instrumented& code = subject.code();
  Variant variant = trial.variant;
  variant.unoptimised = bench().configuration().flags.add == unoptimised({}).flags.add;
  const Layout& layout = subject.layout;
  const uint64_t size = log_size(subject, trial);
  const MemoryRef log = scratch(Scratch::log, size);
  clear(log, size);
  const Bytes content = variant.detailed || variant.sliced || code.traits.lookups ? input_of(subject, trial) : Bytes();
  const MemoryRef input = scratch(Scratch::input, content.size());
  if (!content.empty())
    add(Write{{}, {input->id}, Shape::linear(content.size())}, {input}).step.upload = Blob::holding(content);
  const bool signs = trial.level != clr_watching && trial.level != clr_history;
  const uint64_t shadow_size = signs ? trial.cells.size() * sizeof(uint32_t) * (variant.detailed ? 2 : 1) : 0;
  const MemoryRef shadow = scratch(Scratch::shadow, shadow_size);
  if (shadow_size > 0) clear(shadow, shadow_size);
  const MemoryRef spare = scratch(Scratch::spare, 2 * spare_size(code, AddressSpace::global));
  if (variant.detailed) clear(spare, 2 * spare_size(code, AddressSpace::global));

  Work launch = subject.launch;
  KernelState state = *launch.kernel;
  state.info = subject.kernel->version(variant);
  KernelArguments arguments(std::move(state), code.own_arguments);
  for (const MemoryRef& memory : {log, input, shadow, spare}) {
    arguments.add_memory(memory);
    launch.effects.accesses.push_back({.memory = memory, .reads = true});
  }
  arguments.add(ArgKind::no_data, 0, sizeof(uint32_t) * (variant.shadow_is_local ? layout.group_cells : 1), {});
  arguments.add_value(std::array{trial.cells.begin, trial.cells.size(), layout.global_cells, layout.group_cells});
  arguments.add_value(std::array<uint32_t, 8>{
      trial.level, trial.fill * 0x01010101U, static_cast<uint32_t>(trial.varied.begin),
      static_cast<uint32_t>(trial.varied.end), trial.direction, trial.kept_site, trial.log_room, trial.latitude});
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
  add_trial(std::move(launch), subject, effect);
  const uint64_t receipts =
      code.traits.gathers && !variant.measures_groups ? std::min<uint64_t>(subject.groups(), clr_receipts) : 0;
  return finish(subject, log, size, {0, variant.detailed ? code.sites.size() : 0, trial.level, receipts}, effect);
}

Rig::Outcome Rig::run(const State& before) {
  const std::vector<Awaited> awaited = std::exchange(awaited_, {});
  Outcome outcome{send(before)};
  if (outcome.results.stop) return outcome;
  for (const Awaited& each : awaited) {
    outcome.sightings.push_back(read_log(take_readback(outcome.results, each.read), each.sites, each.level));
    outcome.sightings.back().seconds = outcome.results.times[each.launch];
    if (std::cmp_less(std::popcount(outcome.sightings.back().flags >> clr_receipts_at), each.receipts))
      outcome.results.stop = Stop{StopKind::crashed, each.launch, "it loses their reports, so they may be miscompiled"};
  }
  return outcome;
}

}  // namespace clr

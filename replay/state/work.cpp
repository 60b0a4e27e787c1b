#include "replay/state/work.hpp"

#include <utility>

#include "replay/os/interrupt.hpp"
#include "replay/state/describe.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

/// Past this many commands side by side in one queue, further ones are taken to be in order, which raises no alarm.
constexpr size_t most_chains_in_queue = 64;

void join(Clock& clock, const Clock& other) {
  for (const auto& [chain, place] : other) clock[chain] = std::max(clock[chain], place);
}

uint64_t reach(const Clock& clock, uint32_t chain) {
  const auto found = clock.find(chain);
  return found == clock.end() ? 0 : found->second;
}

}  // namespace

bool Timing::follows(const Timing& earlier) const { return reach(after, earlier.chain) >= earlier.place; }

std::string Work::description() const { return describe(step, effects); }

std::map<Id, RootUse> roots_of(std::span<const Work> works) {
  std::map<Id, RootUse> roots;
  for (const Work& work : works) {
    if (work.step.as<Release>() != nullptr) continue;
    for (const Access& access : work.effects.accesses)
      roots.try_emplace(access.memory->root, RootUse{root_of(access.memory)}).first->second.may_write |= access.writes;
  }
  return roots;
}

uint64_t work_items_of(const Launch& launch) {
  uint64_t items = 1;
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) items *= launch.global[axis];
  return items;
}

bool same_kernel(const KernelRef& first, const KernelRef& second) {
  return first && second && first->name == second->name && first->program->built_at == second->program->built_at;
}

bool WorkReader::next(Work& work) {
  for (Step step; ready_.empty() && reader_.next(step);) {
    throw_if_interrupted();
    accept(step);
  }
  if (ready_.empty()) {
    for (Item& item : held_) {
      if (!item.on) release(item);
    }
    held_.clear();
  }
  if (ready_.empty()) return false;
  work = std::move(ready_.front());
  ready_.pop_front();
  return true;
}

void WorkReader::lower_stores(const Step& step, const Effects& effects, std::vector<Work>& works) {
  if (!step.upload) return;
  BlobCursor cursor(*step.upload, trace_);
  uint64_t used = 0;
  for (const Access& access : effects.accesses) {
    const MemoryRef& root = root_of(access.memory);
    const uint64_t size = access.where.rows.packed_size();
    const uint64_t pixel = root->image ? root->image->pixel_size : 1;
    Bytes data(size);
    cursor.read(std::exchange(used, used + size), {data.data(), size});
    // An image is written by whole pixels, one row at a time.
    const Rows rows = root->in_root({}, root->whole()).rows;
    for (uint64_t done = (pixel - access.where.offset % pixel) % pixel; done + pixel <= size;) {
      const uint64_t at = access.where.offset + done;
      const uint64_t length = std::min(size - done, rows.row_pitch - at % rows.row_pitch) / pixel * pixel;
      const Place place{root->id,
                        {at % rows.row_pitch / pixel, at % rows.slice_pitch / rows.row_pitch, at / rows.slice_pitch}};
      Work& work = works.emplace_back(Work{{step.number, Write{{}, place, Shape::linear(length / pixel)}}});
      work.step.upload = Blob::holding(ByteSpan(data).subspan(done, length));
      work.effects.accesses = {{.memory = root, .where = {at, Rows::linear(length)}, .writes = true}};
      work.is_bare_store = !root->allocation && tracker_.find<MemoryRef>(step.as<HostStore>()->memory) != nullptr;
      done += length;
    }
  }
}

void WorkReader::lower(Step& step, const Effects& effects, std::vector<Work>& works) {
  if (step.as<HostStore>() != nullptr) return lower_stores(step, effects, works);
  Work work{std::move(step), effects};
  Command& command = work.step.command;
  if (const auto* launch = std::get_if<Launch>(&command)) {
    work.kernel = std::make_shared<const KernelState>(*tracker_.find<KernelState>(launch->kernel));
    for (const auto& [index, argument] : work.kernel->arguments) {
      if (const auto* sampler = tracker_.find<CreateSampler>(argument.object))
        work.samplers[argument.object] = *sampler;
      if (const auto* memory = tracker_.find<MemoryRef>(argument.object); memory != nullptr && (*memory)->is_pipe)
        work.pipes.push_back(*memory);
    }
  } else if (effects.accesses.empty()) {
    return;
  } else if (const auto* map = std::get_if<Map>(&command)) {
    Access held = effects.accesses[0];
    held.writes = map->flags != CL_MAP_READ;
    open_maps_[map->id] = {work.step.number, held};
    map_commands_[map->id] = *map;
    if (!is_readback(work.step)) return;
    command = Read{{}, map->from, map->shape};
  } else if (const auto* unmap = std::get_if<Unmap>(&command)) {
    open_maps_.erase(unmap->map);
    const Map mapped = map_commands_.extract(unmap->map).mapped();
    command = Write{{}, mapped.from, mapped.shape};
  } else if (const auto* load = std::get_if<HostLoad>(&command)) {
    const MemoryInfo& memory = *effects.accesses[0].memory;
    command = Read{{},
                   {load->memory, {load->range.begin, 0, 0}},
                   memory.image ? memory.whole() : Shape::linear(load->range.size())};
  } else if (enqueue_of(command) == nullptr) {
    if (!work.step.upload) return;
    command = Write{{}, {effects.accesses[0].memory->id}, effects.accesses[0].memory->whole()};
  }
  if (std::holds_alternative<Migrate>(command) || (std::holds_alternative<Write>(command) && !work.step.upload)) return;
  if (work.is_launch() || std::holds_alternative<Copy>(command)) {
    for (const auto& [id, open] : open_maps_) {
      const auto overlaps = [&mapped = open.second](const Access& access) {
        return access.memory->root == mapped.memory->root && access.where.bounds().overlaps(mapped.where.bounds());
      };
      if (std::ranges::any_of(effects.accesses, overlaps)) work.open_maps.push_back(open);
    }
  }
  works.push_back(std::move(work));
}

void WorkReader::follow_host(const Step& step) {
  if (const auto* queue = step.as<CreateQueue>())
    queues_[queue->id].in_order = (queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  if (const auto* finish = step.as<Finish>()) join(host_, queues_[finish->queue].all);
  if (const auto* wait = step.as<Wait>()) {
    for (const Id event : wait->events) {
      if (const auto found = events_.find(event); found != events_.end()) join(host_, found->second);
    }
  }
  if (const auto* await = step.as<Await>()) {
    if (const auto call = blocked_calls_.extract(await->command)) join(host_, call.mapped());
  }
  if (const auto* set = step.as<SetUserEvent>()) {
    events_[set->event] = host_;
    retry_held(*set);
  }
}

void WorkReader::accept(Step& step) {
  Item item{step.number};
  if (const auto* released = step.as<Release>()) {
    if (const auto* memory = tracker_.find<MemoryRef>(released->id)) {
      item.works.push_back({step, {{{*memory}}}});
      std::erase_if(open_maps_, [&](const auto& entry) { return entry.second.second.memory == *memory; });
    }
    if (held_.empty()) events_.erase(released->id);
  }
  if (Enqueue* on = enqueue_of(step.command))
    std::erase_if(on->wait, [&](Id event) { return !tracker_.is_live(event); });
  const Effects& effects = tracker_.apply(step);
  if (!is_attempted(step)) return;
  if (effects.obstacle.empty()) follow_host(step);
  if (const Enqueue* on = enqueue_of(step.command)) {
    const auto* marker = step.as<Marker>();
    item.on = *on;
    item.is_barrier = marker != nullptr && marker->barrier;
    item.waits_for_queue = marker != nullptr && on->wait.empty();
    item.completes_on_return = step.as<Write>() == nullptr;
    item.returned = step.returned;
  }
  const bool is_release = step.as<Release>() != nullptr;
  if (effects.obstacle.empty() && !is_release) lower(step, effects, item.works);
  if (!item.on && item.works.empty()) return;
  if (item.on ? is_held(item, held_.end()) : is_release && !held_.empty()) {
    held_.push_back(std::move(item));
  } else {
    release(item);
  }
}

bool WorkReader::is_held(const Item& item, std::list<Item>::const_iterator before) const {
  if (!item.on) return std::any_of(held_.cbegin(), before, [](const Item& earlier) { return earlier.on.has_value(); });
  if (std::ranges::any_of(item.on->wait, [&](Id event) { return !events_.contains(event); })) return true;
  const auto queue = queues_.find(item.on->queue);
  const bool in_order = queue == queues_.end() || queue->second.in_order;
  return std::any_of(held_.cbegin(), before, [&](const Item& earlier) {
    return earlier.on && earlier.on->queue == item.on->queue &&
           (in_order || earlier.is_barrier || item.waits_for_queue);
  });
}

void WorkReader::retry_held(const SetUserEvent& set) {
  for (auto item = held_.begin(); item != held_.end();) {
    if (is_held(*item, item)) {
      ++item;
      continue;
    }
    if (set.status < 0 && item->on) item->works.clear();
    release(*item);
    item = held_.erase(item);
  }
}

void WorkReader::release(Item& item) {
  Timing timing{.after = host_};
  // Results in a host pointer were recorded once their commands had ended, whether or not the host had asked.
  if (!item.on && item.works[0].step.as<Read>() != nullptr && !item.works[0].effects.accesses[0].memory->allocation) {
    for (const auto& [id, queue] : queues_) join(timing.after, queue.all);
  }
  if (item.on) {
    timing.queue = item.on->queue;
    QueueState& queue = queues_[timing.queue];
    for (const Id event : item.on->wait) join(timing.after, events_[event]);
    join(timing.after, queue.in_order || item.waits_for_queue ? queue.all : queue.fence);
    auto chain = std::ranges::find_if(queue.chains,
                                      [&](uint32_t each) { return reach(timing.after, each) == chain_lengths_[each]; });
    if (chain == queue.chains.end() && queue.chains.size() < most_chains_in_queue) {
      chain = queue.chains.insert(chain, static_cast<uint32_t>(chain_lengths_.size()));
      chain_lengths_.push_back(0);
    }
    if (chain == queue.chains.end()) join(timing.after, queue.all);
    timing.chain = chain != queue.chains.end() ? *chain : queue.chains.front();
    timing.place = ++chain_lengths_[timing.chain];
    Clock complete = timing.after;
    complete[timing.chain] = timing.place;
    join(queue.all, complete);
    if (item.is_barrier) join(queue.fence, complete);
    if (item.on->event != 0) events_[item.on->event] = complete;
    // A blocking write only frees the host's memory: it need not be complete.
    const Clock& on_return = item.completes_on_return ? complete : timing.after;
    if (item.returned) join(host_, on_return);
    const auto is_shared = [](const Access& access) { return access.writes && root_of(access.memory)->allocation; };
    const bool may_be_awaited =
        item.on->blocking || (!item.works.empty() && std::ranges::any_of(item.works[0].effects.accesses, is_shared));
    if (!item.returned && may_be_awaited) blocked_calls_[item.number] = item.on->blocking ? on_return : complete;
  }
  for (Work& work : item.works) {
    work.timing = timing;
    ready_.push_back(std::move(work));
  }
}

}  // namespace clr

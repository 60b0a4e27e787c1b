#include "replay/export/order.hpp"

#include "trace/opencl.hpp"

namespace clr::repro {
namespace {

/// An application may enqueue without end from one host buffer; the program needs storage for each transfer.
constexpr uint64_t most_host_bytes = uint64_t{256} << 20;
constexpr const char* aborted_commands = "a command that waits for a user event that fails: drivers differ on it";

}  // namespace

bool Order::can_complete(CommandNumber number) const {
  const auto job = open_.find(number);
  return job != open_.end() && job->second.gates.empty();
}

Id Order::idle_queue(Id context) const {
  for (const auto& [id, queue] : queues_)
    if (queue.context == context && queue.usable && queue.open.empty()) return id;
  return 0;
}

void Order::complete(Numbers jobs, Numbers& crossings, Numbers& completed) {
  std::set<CommandNumber> found;
  std::set<CommandNumber> elsewhere;
  while (!jobs.empty()) {
    const CommandNumber number = jobs.back();
    jobs.pop_back();
    if (!can_complete(number) || !found.insert(number).second) continue;
    const Job& job = open_.at(number);
    for (const CommandNumber earlier : job.after) {
      // In an out-of-order queue, Oclgrind runs only what is waited for, whatever barriers lie before it.
      if (can_complete(earlier) && (open_.at(earlier).queue != job.queue || !is_in_order(job.queue)))
        elsewhere.insert(earlier);
      jobs.push_back(earlier);
    }
  }
  crossings.insert(crossings.end(), elsewhere.begin(), elsewhere.end());
  for (const CommandNumber number : found) {
    const Job job = std::move(open_.extract(number).mapped());
    queues_.at(job.queue).open.erase(number);
    host_bytes_ -= job.host_bytes;
    completed.push_back(number);
  }
}

void Order::wait(CommandNumber number, Waiting& waiting) {
  if (!can_complete(number)) return;
  complete({number}, waiting.events, waiting.completed);
  waiting.events.push_back(number);
}

void Order::finish(Id queue_id, uint64_t overtaken, Waiting& waiting) {
  const Queue& queue = queues_.at(queue_id);
  Numbers covered;
  std::ranges::copy_if(queue.open, std::back_inserter(covered), [&](CommandNumber number) {
    return can_complete(number) && overtaken < queue.submitted - open_.at(number).place_in_queue;
  });
  if (covered.size() == queue.open.size()) {
    complete(covered, waiting.events, waiting.completed);
    waiting.queues.push_back(queue_id);
    return;
  }
  for (auto last = covered.rbegin(); last != covered.rend(); ++last) wait(*last, waiting);
}

void Order::drain(Waiting& waiting) {
  for (const auto& [id, queue] : queues_)
    if (!queue.open.empty()) finish(id, 0, waiting);
}

void Order::enqueue(const Step& step, const Enqueue& on, Plan& plan) {
  if (host_bytes_ > most_host_bytes) drain(plan.before);
  Queue& queue = queues_.at(on.queue);
  Job job{.queue = on.queue, .place_in_queue = queue.submitted++};
  const auto follow = [&](CommandNumber number) {
    const auto earlier = open_.find(number);
    if (earlier == open_.end()) return;
    job.after.push_back(number);
    job.gates.insert(earlier->second.gates.begin(), earlier->second.gates.end());
  };
  for (const Id event : on.wait) {
    const CommandNumber number = plan.wait_list.emplace_back(events_.at(event));
    if (failed_events_.contains(number)) throw Inexpressible{aborted_commands};
    follow(number);
  }
  follow(queue.fence);
  const auto* marker = step.as<Marker>();
  if (marker != nullptr && on.wait.empty())
    std::for_each(queue.open.upper_bound(queue.fence), queue.open.end(), follow);
  if (queue.in_order || (marker != nullptr && marker->barrier)) queue.fence = step.number;

  const bool can_block = step.as<Read>() != nullptr || step.as<Write>() != nullptr || step.as<Map>() != nullptr;
  // PoCL's blocking calls wait for the whole of an out-of-order queue, even for what a user event holds back.
  plan.blocking = can_block && step.returned && job.gates.empty() && (queue.in_order || queue.held == 0);
  job.host_bytes = (step.upload ? step.upload->size : 0) + (step.readback ? step.readback->size : 0);
  host_bytes_ += job.host_bytes;
  queue.held += job.gates.empty() ? 0 : 1;
  queue.open.insert(step.number);
  open_[step.number] = std::move(job);
  if (on.event != 0) events_[on.event] = step.number;
  if (plan.blocking) return complete({step.number}, plan.before.events, plan.after.completed);
  if (step.returned) wait(step.number, plan.after);
}

void Order::release(Id id, Plan& plan) {
  events_.erase(id);
  // A look at a mapping must not outlive the memory, and freeing does not wait for the commands that use it.
  for (const auto& [map, origin] : maps_)
    if (origin.first == id) wait(origin.second, plan.before);
  if (allocations_.erase(id) > 0) drain(plan.before);
  if (!queues_.contains(id)) return;
  queues_[id].usable = false;
  plan.left_out = !queues_[id].open.empty();
  if (!plan.left_out) queues_.erase(id);
}

void Order::set_user_event(const SetUserEvent& command, Plan& plan) {
  const CommandNumber gate = events_.at(command.event);
  const auto event = open_.find(gate);
  if (event == open_.end() || event->second.queue != 0) throw Inexpressible{"setting what is no unset user event"};
  open_.erase(event);
  plan.wait_list = {gate};
  if (command.status != CL_COMPLETE) failed_events_.insert(gate);
  for (auto& [id, queue] : queues_) {
    for (auto each = queue.open.upper_bound(gate); each != queue.open.end(); ++each) {
      Job& job = open_.at(*each);
      if (job.gates.erase(gate) == 0) continue;
      if (command.status != CL_COMPLETE) throw Inexpressible{aborted_commands};
      queue.held -= job.gates.empty() ? 1 : 0;
    }
  }
}

Plan Order::follow(const Step& step) {
  Plan plan;
  const auto wait_for_map = [&](Id id) {
    const auto map = maps_.find(id);
    if (map == maps_.end()) return;
    wait(map->second.second, plan.before);
    plan.map_is_held = open_.contains(map->second.second);
  };
  if (const auto* queue = step.as<CreateQueue>()) {
    queues_[queue->id] = {queue->context, (queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0,
                          (queue->properties & CL_QUEUE_ON_DEVICE) == 0};
  } else if (const auto* event = step.as<CreateUserEvent>()) {
    events_[event->id] = step.number;
    open_[step.number].gates = {step.number};
  } else if (const auto* set = step.as<SetUserEvent>()) {
    set_user_event(*set, plan);
  } else if (const auto* allocation = step.as<Allocate>()) {
    allocations_.insert(allocation->id);
  } else if (const auto* freeing = step.as<EnqueueFree>()) {
    for (const Id id : freeing->memories) allocations_.erase(id);
  } else if (const auto* released = step.as<Release>()) {
    release(released->id, plan);
  } else if (const auto* map = step.as<Map>()) {
    maps_[map->id] = {map->from.memory, step.number};
  } else if (const auto* unmap = step.as<Unmap>()) {
    wait_for_map(unmap->map);
    maps_.erase(unmap->map);
  } else if (const auto* store = step.as<HostStore>()) {
    wait_for_map(store->memory);
  } else if (const auto* load = step.as<HostLoad>()) {
    if (!allocations_.contains(load->memory)) drain(plan.before);
  } else if (const auto* flush = step.as<Flush>()) {
    // Oclgrind's flush runs the queue to its end.
    plan.left_out = queues_.at(flush->queue).held > 0;
  } else if (const auto* finished = step.as<Finish>()) {
    finish(finished->queue, finished->overtaken, plan.before);
  } else if (const auto* waited = step.as<Wait>()) {
    for (const Id id : waited->events) wait(events_.at(id), plan.before);
  } else if (const auto* awaited = step.as<Await>()) {
    wait(awaited->command, plan.before);
  }
  if (const Enqueue* on = enqueue_of(step.command)) enqueue(step, *on, plan);
  return plan;
}

}  // namespace clr::repro

#include "replay/run/worker/jobs.hpp"

#include <chrono>
#include <utility>

#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::worker {
namespace {

// An application may enqueue without end from one host buffer; the worker needs storage for each transfer.
constexpr size_t most_open_jobs = 8192;
constexpr uint64_t most_stored_bytes = uint64_t{128} << 20;
constexpr uint64_t largest_group = 127;
constexpr uint64_t quick_launches_before_groups = 1024;
constexpr auto longest_quick_wait = std::chrono::milliseconds(50);

cl_int state_of(const Job& job) {
  return query_value<cl_int>(query_of(api.clGetEventInfo, job.event.get()), CL_EVENT_COMMAND_EXECUTION_STATUS);
}

uint64_t host_nanoseconds() {
  return static_cast<uint64_t>(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

CommandTime time_of(const Job& job) {
  const uint64_t now = host_nanoseconds();
  const InfoQuery query = query_of(api.clGetEventProfilingInfo, job.event.get());
  return {job.number, query_value<cl_ulong>(query, CL_PROFILING_COMMAND_START),
          query_value<cl_ulong>(query, CL_PROFILING_COMMAND_END), job.issued_at, now};
}

}  // namespace

JobRef Jobs::prepare(CommandNumber number, const QueueRef& queue, const std::vector<JobRef>& waits, bool after_all) {
  auto job = std::make_shared<Job>();
  job->number = number;
  job->queue = queue;
  if (channel_.wants_times) job->issued_at = host_nanoseconds();
  // A job that is held back or aborted is never waited for, so it cannot stand for others.
  if (std::ranges::any_of(waits, [](const JobRef& each) { return !each->gates.empty() || each->aborted; }))
    close_group(queue);
  const auto follow = [&](const JobRef& earlier) {
    if (!earlier || earlier->done) return;
    job->after.push_back(earlier);
    job->gates.insert(earlier->gates.begin(), earlier->gates.end());
  };
  for (const JobRef& earlier : waits) {
    follow(earlier);
    job->aborted |= earlier->aborted;
    has_aborted_ |= earlier->aborted;
  }
  follow(queue->fence.lock());
  if (after_all && !queue->in_order) {
    for (const auto& [sequence, earlier] : queue->open) follow(earlier);
  }
  return job;
}

void Jobs::submitted(const JobRef& job, bool fence) {
  job->sequence = ++sequence_;
  job->group = take_group(job->queue);
  job->place_in_queue = job->queue->submitted++ - job->group.launches;
  open_[job->sequence] = job->queue->open[job->sequence] = by_number_[job->number] = job;
  if (fence || job->queue->in_order) job->queue->fence = job;
  open_launches_ += job->is_launch ? 1 : 0;
  stored_bytes_ += job->stored_bytes;
  if (job->aborted) forget(job);
  if (open_.size() + grouped_launches_ > most_open_jobs || stored_bytes_ > most_stored_bytes) limit_backlog();
}

bool Jobs::may_join_group(const Queue& queue) const {
  if (!channel_.allows_groups || quick_launches_ < quick_launches_before_groups || has_aborted_) return false;
  const JobRef fence = queue.fence.lock();
  return queue.in_order && queue.group.launches < largest_group && (!fence || fence->gates.empty());
}

void Jobs::submitted_to_group(CommandNumber number, const QueueRef& queue) {
  if (queue->group.launches++ == 0) {
    queue->group.first = number;
    queues_with_group_.push_back(queue);
  }
  queue->group.first = std::min(queue->group.first, number);
  queue->group.last = std::max(queue->group.last, number);
  ++queue->submitted;
  ++grouped_launches_;
  channel_.set_has_open_group(true);
}

Group Jobs::take_group(const QueueRef& queue) {
  const Group group = std::exchange(queue->group, {});
  if (group.launches > 0) std::erase(queues_with_group_, queue);
  return group;
}

void Jobs::forget_group(const Group& group) {
  grouped_launches_ -= group.launches;
  channel_.set_has_open_group(grouped_launches_ > 0);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's may be an element of `queues_with_group_`.
void Jobs::close_group(QueueRef queue) {
  if (queue->group.launches == 0) return;
  const JobRef marker = prepare(queue->group.last, queue, {}, false);
  cl_event event = nullptr;
  CLR_CALL(clEnqueueMarkerWithWaitList, queue->handle.get(), 0, nullptr, &event);
  marker->event = own(event, api.clReleaseEvent);
  submitted(marker, false);
  // It is no command of the application's.
  --queue->submitted;
}

void Jobs::close_groups() {
  while (!queues_with_group_.empty()) close_group(queues_with_group_.back());
}

void Jobs::wait_for_command(CommandNumber number) {
  if (const auto found = by_number_.find(number); found != by_number_.end()) return wait({found->second});
  if (grouped_launches_ == 0) return;
  for (const QueueRef& queue : std::vector(queues_with_group_)) {
    if (queue->group.spans(number)) close_group(queue);
  }
  std::vector<JobRef> covering;
  for (const auto& [sequence, job] : open_) {
    if (job->group.spans(number)) covering.push_back(job);
  }
  wait(covering);
}

void Jobs::note_wait(std::chrono::steady_clock::time_point since, uint64_t launches) {
  quick_launches_ = std::chrono::steady_clock::now() - since > longest_quick_wait ? 0 : quick_launches_ + launches;
}

void Jobs::limit_backlog() {
  std::vector<JobRef> oldest;
  uint64_t commands = open_.size() + grouped_launches_;
  uint64_t bytes = stored_bytes_;
  for (const auto& [sequence, job] : open_) {
    if (commands <= most_open_jobs / 2 && bytes <= most_stored_bytes / 2) break;
    oldest.push_back(job);
    commands -= 1 + job->group.launches;
    bytes -= job->stored_bytes;
  }
  wait(oldest);
}

std::vector<JobRef> Jobs::closure(std::vector<JobRef> open) const {
  std::map<uint64_t, JobRef> found;
  while (!open.empty()) {
    const JobRef job = std::move(open.back());
    open.pop_back();
    if (!job || job->done || !job->queue || !job->gates.empty() || !found.emplace(job->sequence, job).second) continue;
    for (const auto& earlier : job->after) open.push_back(earlier.lock());
  }
  for (auto& [sequence, job] : found) open.push_back(std::move(job));
  return open;
}

void Jobs::wait_for(const JobRef& job) {
  channel_.working_on(job->number, open_launches_ + grouped_launches_ - (job->is_launch ? 1 : 0));
  cl_event event = job->event.get();
  const auto start = std::chrono::steady_clock::now();
  const cl_int status = api.clWaitForEvents(1, &event);
  note_wait(start, job->is_launch ? 1 : 0);
  if (status == CL_SUCCESS || has_aborted_) return complete(job);
  const cl_int state = state_of(*job);
  throw Refusal{formatted("it ended with {}", status_name(state < 0 ? state : status)), {}, job->number};
}

// Work on another queue is waited for too, since waiting is what flushes that queue.
void Jobs::wait_for_launches(const std::vector<JobRef>& jobs, const Queue* waiting_queue) {
  for (const JobRef& job : jobs) {
    if (job->is_launch || job->queue.get() != waiting_queue) wait_for(job);
  }
}

void Jobs::approach(Job& job) {
  std::vector<JobRef> earlier;
  for (const auto& each : job.after) earlier.push_back(each.lock());
  const std::vector<JobRef> all = closure(std::move(earlier));
  wait_for_launches(all, job.queue.get());
  // The job itself is about to be waited for, and has to lead to those that remain.
  job.after.assign(all.begin(), all.end());
  working_on(job.number);
}

void Jobs::finish(const QueueRef& queue, uint64_t overtaken) {
  close_group(queue);
  std::vector<JobRef> covered;
  for (const auto& [sequence, job] : queue->open) {
    if (job->place_in_queue + overtaken < queue->submitted && job->gates.empty()) covered.push_back(job);
  }
  if (covered.size() != queue->open.size() || has_aborted_) return wait(covered);
  const CommandNumber number = channel_.current();
  const std::vector<JobRef> all = closure(covered);
  wait_for_launches(all, queue.get());
  working_on(number);
  const auto start = std::chrono::steady_clock::now();
  CLR_CALL(clFinish, queue->handle.get());
  note_wait(start, 0);
  for (const JobRef& job : all) complete(job);
}

void Jobs::drain() {
  close_groups();
  std::vector<JobRef> all;
  for (const auto& [sequence, job] : open_) all.push_back(job);
  wait(all);
}

void Jobs::reap() {
  while (!open_.empty() && state_of(*open_.begin()->second) == CL_COMPLETE) complete(JobRef(open_.begin()->second));
}

void Jobs::complete(const JobRef& job) {
  if (job->done) return;
  cl_int state = state_of(*job);
  // rusticl's clFinish can return while what was flushed earlier is still running, and using the job's storage.
  if (cl_event event = job->event.get(); state > CL_COMPLETE && !has_aborted_) {
    api.clWaitForEvents(1, &event);
    state = state_of(*job);
  }
  if (state < 0 && !has_aborted_) throw Refusal{formatted("it ended with {}", status_name(state)), {}, job->number};
  if (state >= 0 && channel_.wants_times) channel_.send(MessageKind::timing, 0, raw_bytes(time_of(*job)));
  if (state >= 0 && job->on_completion) job->on_completion();
  forget(job);
}

void Jobs::forget(const JobRef& job) {
  // A driver that has aborted a command may still touch its memory.
  if (job->aborted) abandoned_.push_back(job->storage);
  job->done = true;
  job->gates.clear();
  job->after.clear();
  job->on_completion = nullptr;
  job->storage = nullptr;
  open_launches_ -= job->is_launch ? 1 : 0;
  forget_group(job->group);
  stored_bytes_ -= job->stored_bytes;
  job->queue->open.erase(job->sequence);
  job->queue = nullptr;
  by_number_.erase(job->number);
  open_.erase(job->sequence);
}

void Jobs::open_gate(Id event, bool succeeded) {
  std::vector<JobRef> held;
  for (const auto& [sequence, job] : open_) {
    if (job->gates.erase(event) > 0) held.push_back(job);
  }
  if (succeeded) return;
  has_aborted_ |= !held.empty();
  for (const JobRef& job : held) {
    job->aborted = true;
    forget(job);
  }
}

}  // namespace clr::worker

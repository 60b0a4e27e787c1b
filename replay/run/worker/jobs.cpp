#include "replay/run/worker/jobs.hpp"

#include <chrono>

#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::worker {
namespace {

// An application may enqueue without end from one host buffer; the worker needs storage for each transfer.
constexpr size_t most_open_jobs = 8192;
constexpr uint64_t most_stored_bytes = uint64_t{128} << 20;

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
  job->place_in_queue = job->queue->submitted++;
  open_[job->sequence] = job->queue->open[job->sequence] = by_number_[job->number] = job;
  if (fence || job->queue->in_order) job->queue->fence = job;
  open_launches_ += job->is_launch ? 1 : 0;
  stored_bytes_ += job->stored_bytes;
  if (job->aborted) forget(job);
  if (open_.size() > most_open_jobs || stored_bytes_ > most_stored_bytes) limit_backlog();
}

void Jobs::limit_backlog() {
  std::vector<JobRef> oldest;
  uint64_t bytes = stored_bytes_;
  for (const auto& [sequence, job] : open_) {
    if (open_.size() - oldest.size() <= most_open_jobs / 2 && bytes <= most_stored_bytes / 2) break;
    oldest.push_back(job);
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
  channel_.working_on(job->number, open_launches_ - (job->is_launch ? 1 : 0));
  cl_event event = job->event.get();
  const cl_int status = api.clWaitForEvents(1, &event);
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

void Jobs::approach(const JobRef& job) {
  std::vector<JobRef> earlier;
  for (const auto& each : job->after) earlier.push_back(each.lock());
  const std::vector<JobRef> all = closure(std::move(earlier));
  wait_for_launches(all, job->queue.get());
  // The job itself is about to be waited for, and has to lead to those that remain.
  job->after.assign(all.begin(), all.end());
  working_on(job->number);
}

void Jobs::finish(const QueueRef& queue, uint64_t overtaken) {
  std::vector<JobRef> covered;
  for (const auto& [sequence, job] : queue->open) {
    if (job->place_in_queue + overtaken < queue->submitted && job->gates.empty()) covered.push_back(job);
  }
  if (covered.size() != queue->open.size() || has_aborted_) return wait(covered);
  const CommandNumber number = channel_.current();
  const std::vector<JobRef> all = closure(covered);
  wait_for_launches(all, queue.get());
  working_on(number);
  CLR_CALL(clFinish, queue->handle.get());
  for (const JobRef& job : all) complete(job);
}

void Jobs::drain() {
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

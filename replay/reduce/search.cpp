#include "replay/reduce/search.hpp"

#include <utility>

namespace clr {
namespace {

struct PoolClosing {};

/// How far beyond the oldest undecided candidate the threads may run.
constexpr size_t candidates_ahead = 64;

}  // namespace

OraclePool::OraclePool(size_t count, const std::function<Oracle(std::function<void()>)>& make_oracle) {
  const auto heartbeat = [this] {
    if (closing_) throw PoolClosing();
  };
  while (threads_.size() < count) threads_.emplace_back([=, this] { serve(make_oracle(heartbeat)); });
}

OraclePool::~OraclePool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void OraclePool::serve(Oracle&& oracle) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
    if (closing_) return;
    const std::shared_ptr<Job> job = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      job->shown = oracle.judge(job->test, job->required, [&] { return job->wanted && !closing_; });
    } catch (...) {
      job->error = std::current_exception();
    }
    lock.lock();
    job->done = true;
    --unfinished_;
    changed_.notify_all();
  }
}

void OraclePool::start(const std::shared_ptr<Job>& job) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(job);
  ++unfinished_;
  changed_.notify_all();
}

bool OraclePool::wait_for(const Job& job) {
  std::unique_lock lock(mutex_);
  if (!job.done) changed_.wait_for(lock, std::chrono::milliseconds(100));
  return job.done;
}

std::optional<size_t> Search::first_success(const Plan& plan, size_t position, size_t chunk) {
  struct Candidate {
    size_t position;
    TestCase test;
    Hash identity;
    std::string signature;
    std::shared_ptr<OraclePool::Job> job;
  };
  std::deque<Candidate> open;
  const auto has_held = [](const Candidate& each) { return each.job->done && each.job->shown; };
  const Hash unchanged = best.identity();
  while (position < plan.count || !open.empty()) {
    heartbeat_();
    const bool may_start =
        open.empty() || (oracles_.has_room() && open.size() < candidates_ahead && std::ranges::none_of(open, has_held));
    if (position < plan.count && may_start) {
      const size_t first = std::exchange(position, std::min(position + chunk, plan.count));
      std::string signature = plan.signature && position == first + 1 ? plan.signature(first) : "";
      if (failed_changes_.contains(signature)) continue;
      std::optional<TestCase> test = plan.apply(first, position);
      if (!test) continue;
      const Hash identity = test->identity();
      const auto is_same = [&](const Candidate& each) { return each.identity == identity; };
      if (identity == unchanged || judged_.contains(identity) || std::ranges::any_of(open, is_same)) continue;
      const auto job = std::make_shared<OraclePool::Job>();
      job->test = portable(*test, pool_);
      job->required = required;
      oracles_.start(job);
      open.push_back({first, std::move(*test), identity, std::move(signature), job});
    } else if (Candidate& oldest = open.front(); oracles_.wait_for(*oldest.job)) {
      if (oldest.job->error) std::rethrow_exception(oldest.job->error);
      ++tried;
      // One that holds is remembered too, so that no two passes can undo each other for ever.
      judged_.insert(oldest.identity);
      if (oldest.job->shown) {
        for (const Candidate& each : open) each.job->wanted = false;
        best = std::move(oldest.test);
        shown = std::move(*oldest.job->shown);
        ++kept;
        required.follow(shown);
        improved_();
        return oldest.position;
      }
      if (!oldest.signature.empty()) failed_changes_.insert(oldest.signature);
      open.pop_front();
    }
  }
  return std::nullopt;
}

bool Search::sweep(const Pass& pass) {
  const uint64_t kept_before = kept;
  Plan plan = pass.plan(best);
  for (size_t chunk = pass.batching == Batching::in_bulk ? std::max<size_t>(plan.count, 1) : 1;;
       chunk = (std::min(chunk, plan.count) + 1) / 2) {
    for (auto held = first_success(plan, 0, chunk); held; held = first_success(plan, *held, chunk))
      plan = pass.plan(best);
    if (chunk == 1 || plan.count == 0) return kept != kept_before;
  }
}

}  // namespace clr

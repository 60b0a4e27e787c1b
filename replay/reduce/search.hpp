#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "replay/reduce/oracle.hpp"
#include "replay/reduce/pass.hpp"

namespace clr {

/// Judges candidates on several threads, each with its own workers.
class OraclePool {
 public:
  struct Job {
    TestCase test;
    Requirements required;
    std::atomic<bool> wanted = true;
    std::atomic<bool> done = false;
    std::optional<Reproduction> shown;
    std::exception_ptr error;
  };

  /// `make_oracle` is given the heartbeat that ends a thread's run when this object goes.
  OraclePool(size_t count, const std::function<Oracle(std::function<void()>)>& make_oracle);
  ~OraclePool();

  void start(const std::shared_ptr<Job>& job);
  /// Waits a moment for a job to end. Returns whether this one has.
  bool wait_for(const Job& job);
  bool has_room() const { return unfinished_ < threads_.size(); }

 private:
  void serve(Oracle&& oracle);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::atomic<size_t> unfinished_ = 0;
  std::atomic<bool> closing_ = false;
  std::vector<std::thread> threads_;
};

/// The smallest case so far, and the search for a smaller. Candidates run side by side, but the first in the plan's
/// order that holds is the one kept, so the result does not depend on the number of threads.
class Search {
 public:
  Search(OraclePool& oracles, const ChunkPool& pool, std::function<void()> heartbeat, std::function<void()> improved)
      : oracles_(oracles), pool_(pool), heartbeat_(std::move(heartbeat)), improved_(std::move(improved)) {}

  /// Each returns whether the best case has changed.
  bool sweep(const Pass& pass);
  bool attempt(TestCase test) {
    return first_success({1, [&](size_t, size_t) { return test; }}, 0, 1).has_value();
  }
  /// Lets changes that failed on a larger case be tried again.
  void forget_failures() { failed_changes_.clear(); }

  TestCase best;
  Reproduction shown;
  Requirements required;
  uint64_t tried = 0;
  uint64_t kept = 0;

 private:
  /// Tries runs of `chunk` changes from `position` on. Returns where the one that held starts.
  std::optional<size_t> first_success(const Plan& plan, size_t position, size_t chunk);

  OraclePool& oracles_;
  const ChunkPool& pool_;
  std::function<void()> heartbeat_;
  std::function<void()> improved_;
  std::unordered_set<Hash, HashHasher> judged_;
  std::unordered_set<std::string> failed_changes_;
};

}  // namespace clr

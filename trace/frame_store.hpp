#pragma once

#include <condition_variable>
#include <deque>

#include "trace/frame_file.hpp"
#include "trace/helper_threads.hpp"
#include "trace/recent_chunks.hpp"
#include "trace/spin_lock.hpp"

namespace clr {

inline constexpr size_t most_chunks_in_a_write = 8;

/// A copy has the same threads, so the parts of a flight recording need not start their own.
struct WriterThreads {
  HelperThreads for_callers;
  HelperThreads on_idle_cores;
};

/// Lets many threads write frames to a FrameFile. Frames may be left unpacked in its spool, and a thread then
/// compresses them and moves them into place. Locks are taken in this order: the journal's, `emptying_` or
/// `next_in_line_`, `mutex_`.
class FrameStore {
 public:
  FrameStore(FrameFile::Part part, bool may_defer, const WriterThreads& threads);
  FrameStore(const FrameStore&) = delete;
  FrameStore& operator=(const FrameStore&) = delete;
  /// Leaves the spool as it is.
  ~FrameStore();

  const FrameFile::Part& part() const { return frames_.part(); }
  File& file() { return frames_.file(); }
  uint64_t room() const { return room_; }
  bool is_busy() { return !std::unique_lock(mutex_, std::try_to_lock); }
  /// Not for a small trace, nor while the spool is far behind, nor while the data is noise that would be written twice.
  bool wants_unpacked_chunks() const { return wants_unpacked_chunks_; }
  bool is_spooling() const { return is_spooling_; }
  /// Drops those that are `known`, and adds the others there. The journal's lock is taken if the journal has to move.
  void write_chunks(FrameBatch& batch, RecentChunks& known, SpinLock& journal_lock);
  /// Empties the spool.
  void catch_up();
  /// From now on, only a caller that needs the room empties the spool.
  void stop_background_work() { is_resting_ = true; }

  // The rest needs the journal's lock.

  Journal* journal() { return frames_.journal(); }
  void write_records(const FrameBatch& batch);
  void seal(Ending ending);

 private:
  using Lane = FrameFile::Lane;
  using Lock = std::unique_lock<std::mutex>;
  /// Reads and compresses those parts of the spool, or gives up and returns nothing.
  using Pack = std::function<std::vector<FrameBatch>(const std::vector<Range>&)>;

  Lock lock_in_turn();
  Lane lane_for_chunks(const FrameBatch& batch) const;
  void write(const FrameBatch& batch, Lane lane);
  bool can_defer() const;
  void learn_from_packed(const FrameBatch& batch);
  void take_stock();
  /// Moves about a write's worth from the spool for each thread. It lets go of the lock while it compresses, and its
  /// work is dropped if another has moved the same frames meanwhile. So nobody has to wait for a thread that gets no
  /// core.
  void move_pieces(Lock& lock, const Pack& pack);
  std::vector<FrameBatch> pack_on_idle_cores(const std::vector<Range>& pieces);
  void wait_for_spooled_frames(Lock& lock);
  void empty_spool(Lock& lock);
  void move_in_background();

  HelperThreads helpers_;
  HelperThreads idle_helpers_;
  std::mutex emptying_;
  std::mutex next_in_line_;
  std::mutex mutex_;
  std::condition_variable changed_;
  FrameFile frames_;
  std::deque<uint64_t> pieces_;  ///< The sizes of the runs of frames that the spool is made of.
  uint64_t written_ = 0;
  uint64_t moves_ = 0;
  uint64_t noise_in_a_row_ = 0;  ///< The bytes that have failed to compress since any did.
  bool may_defer_;
  bool has_thread_ = false;
  bool thread_is_idle_ = false;
  bool is_being_emptied_ = false;
  std::atomic<bool> is_closing_{false};
  std::atomic<bool> is_resting_{false};
  std::atomic<bool> wants_unpacked_chunks_{false};
  std::atomic<bool> is_spooling_{false};
  std::atomic<uint64_t> room_{0};
};

}  // namespace clr

#include "trace/frame_store.hpp"

#include <cstring>
#include <utility>

#include "trace/os/threads.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t largest_piece = most_chunks_in_a_write * (chunk_size + sizeof(FrameHeader));
constexpr size_t most_pieces_in_a_move = FrameFile::largest_move / largest_piece;
/// A trace that is smaller than this is not worth a thread.
constexpr uint64_t least_deferring_size = 1U << 20;
/// How far the spool may reach beyond the frames. It bounds both the extra disk space and the wait at exit.
constexpr uint64_t longest_reach = 512U << 20;
constexpr auto longest_idle = 1s;
constexpr auto longest_spin = 1ms;
/// More than this in that time is more than a core can compress.
constexpr uint64_t least_burst = 4U << 20;
constexpr auto burst_time = 10ms;

FrameBatch packed_piece(const File& file, Range piece) {
  const auto bytes = std::make_unique_for_overwrite<uint8_t[]>(piece.size());  // NOLINT(modernize-avoid-c-arrays)
  const auto refuse = [&] { throw Error(formatted("{} was changed while it was being written", file.path())); };
  if (!file.read_at(piece.begin, {bytes.get(), piece.size()})) refuse();
  FrameBatch batch;
  for (ByteSpan rest(bytes.get(), piece.size()); !rest.empty();) {
    FrameHeader header;
    std::memcpy(&header, rest.data(), std::min(sizeof header, rest.size()));
    if (header.checksum != header_checksum(header) || header.size_in_file() > rest.size()) refuse();
    batch.add_packed(header, rest.subspan(sizeof header, header.stored_size));
    rest = rest.subspan(header.size_in_file());
  }
  return batch;
}

}  // namespace

FrameStore::FrameStore(FrameFile::Part part, bool may_defer, HelperThreads& helpers)
    : helpers_(helpers), frames_(std::move(part)), may_defer_(may_defer) {
  take_stock();
}

FrameStore::~FrameStore() {
  const os::CancellationGuard no_cancellation;
  Lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return !has_thread_; });
}

void FrameStore::take_stock() {
  const FramePlaces& places = frames_.places();
  room_ = frames_.room();
  can_defer_ = may_defer_ && places.frames_end >= least_deferring_size &&
               (pieces_.empty() || places.spool.end - places.frames_end < longest_reach);
}

// The writes are what limits the speed, and waking a thread takes a good part of the time of one. So one waiter stays
// awake.
FrameStore::Lock FrameStore::lock_in_turn() {
  const std::lock_guard in_line(next_in_line_);
  Lock lock(mutex_, std::try_to_lock);
  const auto end = std::chrono::steady_clock::now() + longest_spin;
  while (!lock && std::chrono::steady_clock::now() < end && !lock.try_lock()) std::this_thread::yield();
  if (!lock) lock.lock();
  return lock;
}

FrameFile::Lane FrameStore::lane_for_chunks(const FrameBatch& batch, bool is_unpacked) const {
  const bool must_wait = can_defer_ && frames_.is_blocked(batch, Lane::in_place);
  return may_defer_ && (is_unpacked || must_wait) ? Lane::spool : Lane::in_place;
}

void FrameStore::write_chunks(FrameBatch& batch, bool is_unpacked, RecentChunks& known, SpinLock& journal_lock) {
  Lock lock = lock_in_turn();
  for (bool is_written = false; !is_written;) {
    const Lane lane = lane_for_chunks(batch, is_unpacked);
    try {
      if (frames_.is_blocked(batch, lane)) {
        empty_spool(lock);
      } else if (!frames_.has_room(batch, lane)) {
        lock.unlock();
        const std::lock_guard no_appending(journal_lock);
        lock.lock();
        if (!frames_.is_blocked(batch, lane)) frames_.make_room(batch, lane);
      } else {
        // Another thread may have stored the same bytes meanwhile.
        batch.remove_if([&](const FrameHeader& header) { return known.holds(header.content); });
        write(batch, lane);
        is_written = true;
      }
    } catch (const Error&) {
      // The disk may have room for the trace, though not for a spool besides.
      if (lane != Lane::spool || !lock) throw;
      may_defer_ = false;
      empty_spool(lock);
    }
  }
  for (const FrameHeader& header : batch.headers()) known.add(header.content);
}

void FrameStore::write_records(const FrameBatch& batch) {
  Lock lock(mutex_);
  if (batch.bytes().size() > largest_piece || frames_.is_blocked(batch, Lane::spool)) empty_spool(lock);
  const Lane lane = pieces_.empty() ? Lane::in_place : Lane::spool;
  frames_.make_room(batch, lane);
  write(batch, lane);
}

void FrameStore::write(const FrameBatch& batch, Lane lane) {
  frames_.write(batch, lane);
  const uint64_t size = batch.bytes().size();
  written_ += size;
  if (lane == Lane::spool && size > 0) {
    pieces_.push_back(size);
    if (pieces_.size() == 1) changed_.notify_all();
  }
  take_stock();
  if (pieces_.empty() || has_thread_ || !may_defer_) return;
  try {
    os::start_background_thread("clreplay-spool", [this] { move_in_background(); });
    has_thread_ = true;
  } catch (const std::exception&) {
    may_defer_ = false;
  }
}

void FrameStore::move_pieces(size_t most) {
  const os::CancellationGuard no_cancellation;
  const std::lock_guard only_mover(moving_);
  Lock lock(mutex_);
  std::vector<Range> taken;
  size_t count = 0;
  for (uint64_t at = frames_.places().spool.begin; count < pieces_.size(); at += pieces_[count++]) {
    if (taken.empty() || taken.back().size() + pieces_[count] > largest_piece) {
      if (taken.size() == std::min(most, most_pieces_in_a_move)) break;
      taken.push_back({at, at});
    }
    taken.back().end += pieces_[count];
  }
  if (taken.empty()) return;
  lock.unlock();
  std::vector<FrameBatch> batches(taken.size());
  helpers_.share(taken.size(), [&](size_t index) { batches[index] = packed_piece(file(), taken[index]); });
  lock.lock();
  frames_.unspool(batches, taken.back().end - taken.front().begin);
  pieces_.erase(pieces_.begin(), pieces_.begin() + static_cast<ptrdiff_t>(count));
  take_stock();
}

void FrameStore::empty_spool(Lock& lock) {
  while (!pieces_.empty()) {
    lock.unlock();
    move_pieces(most_pieces_in_a_move);
    lock.lock();
  }
}

void FrameStore::move_in_background() {
  Lock lock(mutex_);
  uint64_t seen = 0;
  while (changed_.wait_for(lock, longest_idle, [this] { return is_closing_ || !pieces_.empty(); }) && !is_closing_) {
    // The application is waiting for those that store its data, so a burst has the cores and the file to itself.
    const FramePlaces& places = frames_.places();
    const uint64_t before = std::exchange(seen, written_);
    if (written_ - before >= least_burst && places.spool.end - places.frames_end < longest_reach / 2) {
      changed_.wait_for(lock, burst_time, [this] { return is_closing_; });
      continue;
    }
    lock.unlock();
    try {
      move_pieces(std::max<size_t>(helpers_.width() / 2, 1));
      lock.lock();
    } catch (const std::exception&) {
      // Nothing is lost. Whoever needs the spool empty meets the same failure, and can report it.
      lock.lock();
      may_defer_ = can_defer_ = false;
      break;
    }
  }
  has_thread_ = false;
  changed_.notify_all();
}

void FrameStore::seal(Ending ending) {
  Lock lock(mutex_);
  empty_spool(lock);
  frames_.seal(ending);
}

}  // namespace clr

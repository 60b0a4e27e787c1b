#include "trace/frame_store.hpp"

#include <cstring>
#include <future>
#include <utility>

#include "trace/os/threads.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t largest_piece = most_chunks_in_a_write * (chunk_size + sizeof(FrameHeader));
constexpr size_t most_pieces_in_a_move = FrameFile::largest_move / largest_piece;
/// A trace that is smaller than this is not worth a thread.
constexpr uint64_t least_deferring_size = 256U << 10;
/// How far the spool may reach beyond the frames. It bounds both the extra disk space and the wait at exit.
constexpr uint64_t longest_reach = 512U << 20;
constexpr uint64_t lasting_noise = 16U << 20;
constexpr auto longest_idle = 1s;
constexpr auto longest_spin = 1ms;
/// More than this in that time is more than a core can compress.
constexpr uint64_t least_burst = 4U << 20;
constexpr auto burst_time = 10ms;

FrameBatch packed_piece(const File& file, Range piece) {
  const BorrowedWorkspace work = borrow_workspace();
  const std::span<uint8_t> bytes(at_least(work->frames, piece.size()), piece.size());
  const auto refuse = [&] { throw Error(formatted("{} was changed while it was being written", file.path())); };
  if (!file.read_at(piece.begin, bytes)) refuse();
  FrameBatch batch;
  for (ByteSpan rest = bytes; !rest.empty();) {
    FrameHeader header;
    std::memcpy(&header, rest.data(), std::min(sizeof header, rest.size()));
    if (header.checksum != header_checksum(header) || header.size_in_file() > rest.size()) refuse();
    batch.add_packed(header, rest.subspan(sizeof header, header.stored_size));
    rest = rest.subspan(header.size_in_file());
  }
  return batch;
}

std::vector<FrameBatch> packed_pieces(const File& file, std::span<const Range> pieces, HelperThreads& helpers) {
  std::vector<FrameBatch> batches(pieces.size());
  helpers.share(pieces.size(), [&](size_t index) { batches[index] = packed_piece(file, pieces[index]); });
  return batches;
}

}  // namespace

FrameStore::FrameStore(FrameFile::Part part, bool may_defer, const WriterThreads& threads)
    : helpers_(threads.for_callers),
      idle_helpers_(threads.on_idle_cores),
      frames_(std::move(part)),
      may_defer_(may_defer) {
  take_stock();
}

FrameStore::~FrameStore() {
  const os::CancellationGuard no_cancellation;
  Lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return !has_thread_; });
}

bool FrameStore::can_defer() const {
  const FramePlaces& places = frames_.places();
  return may_defer_ && places.frames_end >= least_deferring_size && frames_.can_spool(2 * largest_piece) &&
         (pieces_.empty() || places.spool.end - places.frames_end < longest_reach);
}

void FrameStore::learn_from_packed(const FrameBatch& batch) {
  for (const FrameHeader& header : batch.headers()) {
    if (header.kind != FrameKind::chunk) continue;
    noise_in_a_row_ = header.packing == Packing::stored ? noise_in_a_row_ + header.raw_size : 0;
  }
}

void FrameStore::take_stock() {
  room_ = frames_.room();
  is_spooling_ = !pieces_.empty();
  wants_unpacked_chunks_ = can_defer() && noise_in_a_row_ < std::min(lasting_noise, frames_.places().frames_end / 2);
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

FrameFile::Lane FrameStore::lane_for_chunks(const FrameBatch& batch) const {
  const bool must_wait = can_defer() && frames_.is_blocked(batch, Lane::in_place);
  // Data that overtakes its records is of no use in a file that loses its end, and a short write costs little twice.
  const bool keeps_its_turn = wants_unpacked_chunks_ && !pieces_.empty() && batch.headers().size() == 1;
  // The end of a part is kept for frames of records, which cannot overtake the spool.
  const bool fits = frames_.can_spool(batch.bytes().size() + largest_piece);
  return may_defer_ && fits && (batch.has_unpacked() || must_wait || keeps_its_turn) ? Lane::spool : Lane::in_place;
}

void FrameStore::write_chunks(FrameBatch& batch, RecentChunks& known, SpinLock& journal_lock) {
  Lock lock = lock_in_turn();
  for (bool is_written = false; !is_written;) {
    const Lane lane = lane_for_chunks(batch);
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
        if (!batch.has_unpacked()) learn_from_packed(batch);
        write(batch, lane);
        is_written = true;
      }
    } catch (const Error&) {
      // The disk may have room for the trace, though not for a spool besides.
      if (lane != Lane::spool) throw;
      may_defer_ = false;
      empty_spool(lock);
    }
  }
  for (const FrameHeader& header : batch.headers()) known.add(header.content);
}

void FrameStore::write_records(const FrameBatch& batch) {
  Lock lock(mutex_);
  if (batch.bytes().size() > largest_piece || frames_.is_blocked(batch, Lane::spool)) empty_spool(lock);
  const bool waits = !pieces_.empty() || (batch.has_unpacked() && frames_.can_spool(batch.bytes().size()));
  const Lane lane = waits ? Lane::spool : Lane::in_place;
  frames_.make_room(batch, lane);
  write(batch, lane);
}

void FrameStore::write(const FrameBatch& batch, Lane lane) {
  frames_.write(batch, lane);
  const uint64_t size = batch.bytes().size();
  written_ += size;
  if (lane == Lane::spool && size > 0) {
    pieces_.push_back(size);
    if (thread_is_idle_) changed_.notify_all();
  }
  take_stock();
  if (lane == Lane::in_place) frames_.write_index_if_due();
  if (pieces_.empty() || has_thread_ || !may_defer_) return;
  try {
    os::start_background_thread("clreplay-spool", [this] { move_in_background(); });
    has_thread_ = true;
  } catch (const std::exception&) {
    may_defer_ = false;
  }
}

void FrameStore::move_pieces(Lock& lock, const Pack& pack) {
  std::vector<Range> taken;
  size_t count = 0;
  for (uint64_t at = frames_.places().spool.begin; count < pieces_.size(); at += pieces_[count++]) {
    if (taken.empty() || taken.back().size() + pieces_[count] > largest_piece) {
      if (taken.size() == std::min(helpers_.width(), most_pieces_in_a_move)) break;
      taken.push_back({at, at});
    }
    taken.back().end += pieces_[count];
  }
  const uint64_t earlier_moves = moves_;
  std::vector<FrameBatch> batches;
  lock.unlock();
  try {
    batches = pack(taken);
    lock.lock();
  } catch (const std::exception&) {
    lock.lock();
    if (moves_ == earlier_moves) throw;
  }
  if (moves_ != earlier_moves || batches.empty()) return;
  frames_.unspool(batches, taken.back().end - taken.front().begin);
  ++moves_;
  for (const FrameBatch& batch : batches) learn_from_packed(batch);
  pieces_.erase(pieces_.begin(), pieces_.begin() + static_cast<ptrdiff_t>(count));
  take_stock();
  frames_.write_index_if_due();
}

void FrameStore::empty_spool(Lock& lock) {
  if (pieces_.empty()) return;
  const os::CancellationGuard no_cancellation;
  lock.unlock();
  const std::lock_guard only_one(emptying_);
  lock.lock();
  is_being_emptied_ = true;
  const auto reset = [this](FrameStore*) { is_being_emptied_ = false; };
  const std::unique_ptr<FrameStore, decltype(reset)> at_end(this, reset);
  while (!pieces_.empty())
    move_pieces(lock, [this](const std::vector<Range>& taken) { return packed_pieces(file(), taken, helpers_); });
}

void FrameStore::wait_for_spooled_frames(Lock& lock) {
  thread_is_idle_ = true;
  changed_.wait_for(lock, longest_idle, [this] { return is_closing_ || !pieces_.empty(); });
  thread_is_idle_ = false;
}

// A thread that may get no core for seconds must hold no lock of ours, and nothing may have to wait for it.
std::vector<FrameBatch> FrameStore::pack_on_idle_cores(const std::vector<Range>& pieces) {
  const auto task = std::make_shared<std::packaged_task<std::vector<FrameBatch>()>>(
      [file = part().file, pieces, helpers = idle_helpers_]() mutable {
        os::use_only_idle_cores();
        return packed_pieces(*std::exchange(file, nullptr), pieces, helpers);
      });
  auto packed = task->get_future();
  os::start_background_thread("clreplay-pack", [task] { (*task)(); });
  // The application waits while a part is closed.
  while (packed.wait_for(part().size != 0 ? 1ms : burst_time) != std::future_status::ready) {
    if (is_closing_) return {};
  }
  return packed.get();
}

void FrameStore::move_in_background() {
  Lock lock(mutex_);
  try {
    for (uint64_t seen = 0; !is_closing_ && !pieces_.empty(); wait_for_spooled_frames(lock)) {
      const FramePlaces& places = frames_.places();
      // The application is waiting for those that store its data, so a burst has the file to itself.
      const bool is_burst = written_ - seen >= least_burst && places.spool.end - places.frames_end < longest_reach / 2;
      seen = written_;
      const bool waits = is_burst || is_being_emptied_ || is_resting_;
      if (!waits) move_pieces(lock, [this](const std::vector<Range>& taken) { return pack_on_idle_cores(taken); });
      // Small frames are left to gather, since waking this thread for each would cost the application more.
      if (waits || frames_.places().spool.size() < largest_piece)
        changed_.wait_for(lock, burst_time, [this] { return is_closing_.load(); });
    }
  } catch (const std::exception&) {
    // Nothing is lost. Whoever needs the spool empty meets the same failure, and can report it.
    may_defer_ = wants_unpacked_chunks_ = false;
  }
  has_thread_ = false;
  changed_.notify_all();
}

void FrameStore::catch_up() {
  Lock lock(mutex_);
  empty_spool(lock);
}

void FrameStore::seal(Ending ending) {
  Lock lock(mutex_);
  empty_spool(lock);
  frames_.seal(ending);
}

}  // namespace clr

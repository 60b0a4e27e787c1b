#include "layer/window/sections.hpp"

#include "layer/host_watch.hpp"
#include "layer/output_file.hpp"
#include "layer/recorder.hpp"
#include "layer/window/memory_reader.hpp"
#include "layer/window/snapshot.hpp"
#include "trace/descriptions.hpp"
#include "trace/frame_file.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

/// Returns false if there is no room for the writer's last records, which then stay in its journal.
bool ends_whole(const std::function<void()>& end) try {
  end();
  return true;
} catch (const PartIsFull&) {
  return false;
}

/// Drops the current section, and goes back to the one before it.
void go_back_to(Excerpt::Section earlier, bool had_overflowed) {
  const bool is_first = !earlier.writer;
  Excerpt::Section dropped = excerpt().switch_to(std::move(earlier), had_overflowed);
  const std::string path = dropped.writer->path();
  dropped = {};
  if (is_first) remove_file(path);
}

}  // namespace

// It is for the records in the journal, and for the calls that go by while a user event prevents a snapshot.
uint64_t Sections::margin() const { return most_bytes_ / 16; }

uint64_t Sections::largest_snapshot() const { return most_bytes_ / 2 - journal_size - 2 * margin(); }

bool Sections::is_nearly_full(uint64_t bytes) const {
  if (most_bytes_ == 0 || !excerpt().is_open()) return false;
  const uint64_t usable = room_after_snapshot_ - margin();
  // More than any part could hold can only fit if it compresses, and it then has half of a part at least.
  const uint64_t wanted = bytes <= usable ? bytes : usable / 2;
  // A large transfer may reach into the margin, or a part would end with more than that transfer's size unused.
  return excerpt().room() < std::max(margin(), margin() / 2 + wanted);
}

Obstacle Sections::start(uint64_t first_launch) {
  const ArgumentsHeld no_new_arguments;
  Excerpt& records = excerpt();
  if (records.is_open()) prepare_for_sequel();
  const bool is_sequel = records.is_open();
  const bool had_overflowed = records.has_overflowed();
  Ledger::Objects objects = records.ledger().objects();
  auto writer = records.writer() != nullptr ? records.writer()->start_other_part() : start_output_file(most_bytes_);
  Excerpt::Section earlier = records.switch_to({std::move(writer), ++serial_, new_id(), carried_by_snapshot(objects)});
  WindowStart start{first_launch};
  try {
    records.write_fact(describe_origin(application_name()));
    start.lacks_state = write_snapshot(std::move(objects), is_sequel);
  } catch (const SnapshotHindered& hindered) {
    go_back_to(std::move(earlier), had_overflowed);
    return hindered.obstacle;
  }
  if (most_bytes_ != 0) {
    // Left as it is, a large snapshot would soon be followed by the next.
    if (records.room() < most_bytes_ / 4) records.catch_up();
    if (records.has_overflowed() || records.room() < 2 * margin()) {
      go_back_to(std::move(earlier), had_overflowed);
      throw Error(
          formatted("a snapshot of the application's {} of device memory does not fit into --keep-last {}, "
                    "which has room for one of {}",
                    byte_size(records.ledger().memory_bytes()), byte_size(most_bytes_), byte_size(largest_snapshot())));
    }
    start.part = ++part_;
    start.continues = is_sequel && ends_whole([&] { earlier.writer->end_part(); });
  }
  if (had_overflowed) {
    records.write_fact(Note{NoteKind::warning,
                            "the calls before this trace were dropped early, because more data arrived between two "
                            "snapshots than half of --keep-last holds"});
  }
  records.write_step({0, start});
  room_after_snapshot_ = records.room();
  return Obstacle::none;
}

void Sections::end() {
  record_last_results();
  const bool has_overflowed = excerpt().has_overflowed();
  const Excerpt::Section ended = excerpt().switch_to({});
  if (ended.writer) ends_whole([&] { ended.writer->seal(has_overflowed ? Ending::interrupted : Ending::complete); });
}

}  // namespace clr::layer

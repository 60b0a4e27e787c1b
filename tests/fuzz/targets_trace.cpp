// The reader, and everything that follows a trace without a driver.

#include <cstring>
#include <filesystem>

#include "replay/compare/discrepancy.hpp"
#include "replay/compare/line_up.hpp"
#include "replay/compare/traces.hpp"
#include "replay/inspect/inventory.hpp"
#include "replay/inspect/listing_text.hpp"
#include "replay/os/scratch.hpp"
#include "replay/rewrite/rebuild.hpp"
#include "replay/rewrite/runnable.hpp"
#include "replay/scrub/scrub.hpp"
#include "replay/state/work.hpp"
#include "replay/survey/skim.hpp"
#include "tests/fuzz/targets.hpp"
#include "trace/envelope.hpp"
#include "trace/index.hpp"
#include "trace/packing.hpp"

namespace clr::fuzz {
namespace {

const ScratchFolder& trace_folder() {
  static const ScratchFolder folder;
  return folder;
}

std::string as_file(ByteSpan bytes) {
  std::string path = trace_folder().file("input.cltrace");
  write_whole_file(path, chars_of(bytes));
  return path;
}

/// No mutation would get past the checksums, which a forger has no trouble with.
void repair_checksums(Bytes& file) {
  FileHeader header;
  if (file.size() < sizeof header) return;
  std::memcpy(&header, file.data(), sizeof header);
  header.checksum = header_checksum(header);
  std::memcpy(file.data(), &header, sizeof header);
  FrameHeader frame;
  for (size_t at = sizeof header; at + sizeof frame <= file.size() && at != header.journal_offset;
       at += frame.size_in_file()) {
    std::memcpy(&frame, &file[at], sizeof frame);
    if (frame.stored_size > file.size() - at - sizeof frame) return;
    const ByteSpan stored = ByteSpan(file).subspan(at + sizeof frame, frame.stored_size);
    frame.stored_checksum = static_cast<uint32_t>(hash_of(stored).low);
    Bytes raw;
    const auto fetch = [&](std::span<uint8_t> into) { std::copy(stored.begin(), stored.end(), into.begin()); };
    if (frame.raw_size <= largest_small_frame && is_valid(frame) && !unpack_frame(frame, fetch, raw))
      frame.content = hash_of(raw);
    frame.checksum = header_checksum(frame);
    std::memcpy(&file[at], &frame, sizeof frame);
  }
}

/// One frame for each stretch that ends after a flush, so that annotations can be late.
Bytes file_of_records(ByteSpan rest) {
  FrameBatch frames;
  while (!rest.empty()) {
    const ByteSpan start = rest;
    RecordCounts counts;
    CommandNumber oldest = 0;
    for (Envelope envelope; !rest.empty() && envelope.kind != Flush::record_kind;) {
      envelope = take_envelope(rest);
      counts.commands += envelope.takes_number() ? 1 : 0;
      ++counts.notable;
      const CommandNumber annotated = envelope.is_annotation() ? envelope.annotated_command() : 0;
      if (annotated != 0 && (oldest == 0 || annotated < oldest)) oldest = annotated;
    }
    frames.add(FrameKind::records, start.first(start.size() - rest.size()), counts, oldest);
  }
  FileHeader header{.ended = 1, .index_offset = sizeof(FileHeader) + frames.bytes().size()};
  header.checksum = header_checksum(header);
  Bytes index;
  for (const FrameHeader& frame : frames.headers()) put_index_entry(index, IndexEntry::of(frame));
  frames.add(FrameKind::index, index);
  Bytes file(sizeof header + frames.bytes().size());
  std::memcpy(file.data(), &header, sizeof header);
  std::copy(frames.bytes().begin(), frames.bytes().end(), file.begin() + sizeof header);
  return file;
}

void list(const std::string& path) {
  Printer printer;
  list_commands(path, {}, [&](const ListedCommand& command) {
    add_as_text(printer, command);
    add_as_json(printer, command);
  });
}

void prepare_replay(const std::string& path) {
  const OpenTrace trace(path);
  inventory_text(take_inventory(trace.file), trace.file.size(), true);
  trace.survey.needs.lacking(Device(), trace.survey.facts.devices, trace.file);
  Remarks remarks;
  const Edit adapt = adapt_to_device(trace.survey.facts.devices, Device(), remarks);
  const Rewrite runnable = keep_runnable(trace.survey);
  StepReader steps(trace.file);
  for (Step step; steps.next(step);) {
    adapt(step);
    runnable(std::move(step), [](Step&&) {});
  }
}

void prepare_diagnosis(const std::string& path) {
  const OpenTrace trace(path);
  Rebuilder rebuilder([](Step&&) {});
  WorkReader works(trace.file);
  for (Work work; works.next(work);) rebuilder.perform(work);
}

void compare_with_itself(const std::string& path) {
  const OpenTrace trace(path);
  const TraceView view{&trace.file, &trace.file};
  LineUp lined(trace.file, trace.file);
  const std::vector<size_t> partners = lined.readback_partners();
  Comparison comparison = compare_traces(view, view, {}, {.map_budget = 4096}, &partners);
  expect(comparison.different == 0, "a trace does not differ from itself");
  find_discrepancies(lined, comparison);
}

void scrub_and_reopen(const std::string& path) {
  const OpenTrace trace(path);
  PendingFile copy(trace_folder().file("copy.cltrace"));
  Scrubbed scrubbed = scrub(trace, {.hidden = {"data"}}, copy.create());
  const OpenTrace reopened(copy.draft_path());
  expect(reopened.survey.commands == trace.survey.commands, "a copy has every command");
  find_remains(reopened, scrubbed);
}

}  // namespace

void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

void container(ByteSpan input) {
  Bytes file(input.begin(), input.end());
  repair_checksums(file);
  const std::string path = as_file(file);
  const TraceFile trace(path);
  trace.verify();
  skim_trace(trace);
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    for (const auto* data : {&step.upload, &step.readback}) {
      if (*data) read_blob(**data, trace);
    }
  }
}

// The first byte chooses what reads the rest.
void records(ByteSpan input) {
  constexpr std::array readers{list, prepare_replay, prepare_diagnosis, compare_with_itself, scrub_and_reopen};
  static_assert(readers.size() == readers_of_records);
  if (!input.empty()) readers[input[0] % readers.size()](as_file(file_of_records(input.subspan(1))));
}

}  // namespace clr::fuzz

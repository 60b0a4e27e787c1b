#include "replay/rewrite/copy.hpp"

#include <filesystem>

#include "replay/os/interrupt.hpp"
#include "replay/os/scratch.hpp"
#include "replay/text/progress.hpp"

namespace clr {

void write_opening_facts(Writer& writer, const Facts& facts) {
  Origin origin = facts.origin;
  origin.holds_output = false;  // Until the notes are there too.
  writer.append(origin);
  for (const Device& device : facts.devices) writer.append(device);
  if (facts.fault_summary) writer.append(*facts.fault_summary);
}

void write_step(Writer& writer, Step step, const ChunkSource& chunks) {
  constexpr size_t chunks_between_interrupts = 32;
  std::vector<const Blob*> blobs = blobs_of(step.command);
  if (step.upload) blobs.push_back(&*step.upload);
  if (step.readback) blobs.push_back(&*step.readback);
  for (const Blob* blob : blobs) {
    const std::span<const Hash> names = blob->chunks;
    for (size_t at = 0; at < names.size(); at += chunks_between_interrupts) {
      throw_if_interrupted();
      writer.import(names.subspan(at, std::min(names.size() - at, chunks_between_interrupts)), chunks);
    }
  }
  for (const Record& record : records_of(std::move(step))) writer.append(record);
}

void write_closing_facts(Writer& writer, const Facts& facts) {
  for (const Note& note : facts.notes) writer.append(note);
  if (facts.origin.holds_output) writer.append(facts.origin);
  if (facts.stop) writer.append(*facts.stop);
}

void copy_trace(const OpenTrace& trace, Facts facts, Writer& writer, const std::function<void(Step&)>& edit) {
  write_opening_facts(writer, facts);
  Progress progress("writing the trace", trace.survey.commands);
  StepReader reader(trace.file);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    if (step.number != 0) progress.show(step.number);
    if (edit) edit(step);
    write_step(writer, std::move(step), trace.file);
  }
  if (trace.file.ending() == Ending::truncated)
    facts.notes.emplace_back(Note{NoteKind::gap}).text = "this is a copy of a file that was cut short";
  write_closing_facts(writer, facts);
  writer.seal(trace.file.ending());
}

void note_ending(const std::string& path, const std::string& ending) try {
  constexpr uint64_t largest_copied = 64U << 20;
  if (std::error_code error;
      std::filesystem::is_symlink(path, error) || std::filesystem::file_size(path, error) > largest_copied)
    return;
  PendingFile output(path);
  {
    const OpenTrace trace(path);
    // An interrupted recording already says so, and stays as the application left it.
    if (trace.file.ending() != Ending::complete) return;
    Facts facts = trace.survey.facts;
    facts.origin.ending = ending;
    Writer writer(output.create());
    copy_trace(trace, std::move(facts), writer);
  }
  output.commit();
} catch (const Error&) {
  // The recording matters more than this remark.
} catch (const Interrupted&) {
  // Likewise, and the caller is about to end.
}

Origin replayed_origin(const Facts& of, Origin here) {
  here.application = of.origin.application;
  here.note = of.origin.note;
  here.ending = of.origin.ending;
  here.replayed = true;
  return here;
}

}  // namespace clr

#include "replay/inspect/inventory.hpp"

#include <unordered_set>

#include "replay/os/interrupt.hpp"
#include "replay/text/look_up.hpp"
#include "trace/build_options.hpp"
#include "trace/step_reader.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Gives `id` the place that `original` has. Returns false if that has none.
bool share_place(std::unordered_map<Id, size_t>& places, Id id, Id original) {
  const auto found = places.find(original);
  if (found == places.end()) return false;
  places.emplace(id, found->second);
  return true;
}

/// It needs no Tracker, which would make it several times slower.
class Stocktaker {
 public:
  void observe(const Step& step) {
    if (step.upload) count_data(inventory_.uploaded_bytes, *step.upload);
    if (step.readback) count_data(inventory_.read_back_bytes, *step.readback);
    if (const auto* launch = step.as<Launch>()) {
      const auto kernel = kernels_.find(launch->kernel);
      if (kernel != kernels_.end() && !step.failed()) ++inventory_.kernels[kernel->second].launches;
      return;
    }
    sources_.observe(step);
    std::visit([&](const auto& command) { follow(command, step); }, step.command);
  }

  TraceInventory finish(const TraceFile& trace, const Facts& facts) {
    sources_.finish();
    for (InventoryProgram& program : inventory_.programs) {
      const ExtractedFile* file = sources_.content_of(program.id);
      if (file == nullptr) continue;
      program.file = file->name;
      program.bytes = file->content.size;
      if (file->kind == SourceKind::header) program.form = "header";
      const std::string text = file->is_text() ? plain_text(extracted_text(*file, trace)) : "";
      program.lines = std::ranges::count(text, '\n') + (text.empty() || text.ends_with('\n') ? 0 : 1);
    }
    for (const ExtractedFile& file : sources_.all()) {
      if (file.kind != SourceKind::included) continue;
      inventory_.included_files.insert(file.recorded_name);
      inventory_.included_bytes += file.content.size;
    }
    for (const Note& note : facts.notes)
      inventory_.printed_bytes += note.kind == NoteKind::output ? note.text.size() : 0;
    if (facts.stop && !trimmed(facts.stop->log).empty()) ++inventory_.build_logs;
    std::ranges::stable_sort(inventory_.kernels, std::greater(), &InventoryKernel::launches);
    return std::move(inventory_);
  }

 private:
  void count_data(uint64_t& total, const Blob& blob) {
    total += blob.size;
    if (blob.chunks.empty()) inventory_.distinct_bytes += blob.size;
    for (size_t index = 0; index < blob.chunks.size(); ++index) {
      if (chunks_.insert(blob.chunks[index]).second)
        inventory_.distinct_bytes += std::min(chunk_size, blob.size - index * chunk_size);
    }
  }

  InventoryProgram* find_program(Id id) {
    const auto found = programs_.find(id);
    return found == programs_.end() ? nullptr : &inventory_.programs[found->second];
  }

  InventoryProgram& add_program(Id id, std::string form) {
    programs_[id] = inventory_.programs.size();
    return inventory_.programs.emplace_back(InventoryProgram{id, std::move(form)});
  }

  void count_build(InventoryProgram& program, const std::string& options, const Step& step) {
    ++program.builds;
    program.failed_builds += step.failed() ? 1 : 0;
    inventory_.build_logs += step.outcome && !trimmed(step.outcome->log).empty() ? 1 : 0;
    if (trimmed(options).empty() || !options_seen_.emplace(program.id, trimmed(options)).second) return;
    program.options.emplace_back(trimmed(options));
    for (const BuildOption& option : parse_build_options(options)) {
      const std::string value = unquoted(option.value);
      const size_t slash = value.find('/');
      if (option.flag == "-I" || option.flag == "-include") inventory_.folders.insert(value);
      if (option.flag == "-D" && slash != std::string::npos && slash == value.find('=') + 1)
        inventory_.folders.insert(value.substr(slash));
    }
  }

  void follow(const CreateProgram& program, const Step&) {
    using enum ProgramForm;
    const std::string_view form = look_up(
        program.form,
        {{source, "source"}, {il, "il"}, {binary, "binary"}, {exported_binary, "binary"}, {built_in, "built-in"}});
    const ExtractedFile* file = sources_.content_of(program.id);
    const Id original = file != nullptr ? file->program : program.binary;
    if (!share_place(programs_, program.id, original)) add_program(program.id, std::string(form));
  }

  void follow(const Build& build, const Step& step) {
    if (InventoryProgram* program = find_program(build.program)) count_build(*program, build.options, step);
    if (!build.directory.empty()) inventory_.folders.insert(build.directory);
  }

  void follow(const Link& link, const Step& step) {
    InventoryProgram& program = add_program(link.id, "linked");
    for (const Id id : link.programs) {
      if (const InventoryProgram* input = find_program(id)) program.inputs.push_back(input->id);
    }
    count_build(program, link.options, step);
  }

  void follow(const CreateKernel& kernel, const Step&) {
    const InventoryProgram* program = find_program(kernel.program);
    const Id owner = program != nullptr ? program->id : 0;
    const auto [entry, is_new] = by_name_.try_emplace({owner, kernel.name}, inventory_.kernels.size());
    if (is_new) inventory_.kernels.push_back({kernel.name, owner});
    kernels_[kernel.id] = entry->second;
  }

  void follow(const ExportBinary& binary, const Step&) { share_place(programs_, binary.id, binary.program); }
  void follow(const CloneKernel& clone, const Step&) { share_place(kernels_, clone.id, clone.source); }
  void follow(const Release& release, const Step&) { kernels_.erase(release.id); }
  void follow(const auto&, const Step&) {}

  TraceInventory inventory_;
  SourceFiles sources_;
  std::unordered_set<Hash, HashHasher> chunks_;
  std::unordered_map<Id, size_t> programs_;
  std::unordered_map<Id, size_t> kernels_;
  std::map<std::pair<Id, std::string>, size_t> by_name_;
  std::set<std::pair<Id, std::string>> options_seen_;
};

}  // namespace

TraceInventory take_inventory(const TraceFile& trace) {
  Stocktaker stocktaker;
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    stocktaker.observe(step);
  }
  return stocktaker.finish(trace, reader.facts());
}

}  // namespace clr

#include "replay/scrub/scrub.hpp"

#include "replay/os/installed.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/rewrite/copy.hpp"
#include "replay/scrub/mask.hpp"
#include "replay/scrub/renaming.hpp"
#include "replay/scrub/spirv.hpp"
#include "replay/source/libclang.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

class Scrubber {
 public:
  Scrubber(const OpenTrace& trace, const ScrubOptions& options, File output)
      : trace_(trace), options_(options), writer_(std::move(output)) {}

  Scrubbed run() {
    gather();
    for (const std::string& options : option_sets_) mask_.observe_options(options);
    for (const std::string& source : sources_) mask_.observe_source(source);
    Facts facts = trace_.survey.facts;
    for_each_text(facts, [&](std::string& text) { mask_.observe_text(text); });
    choose_names();
    clean(facts);
    copy_trace(trace_, std::move(facts), writer_, [this](Step& step) { clean(step); });
    result_.sources = sources_.size() - sources_.count("");
    result_.masked_parts = mask_.masked_parts();
    result_.users = mask_.users();
    result_.places = mask_.places();
    result_.names = renaming_.names();
    return std::move(result_);
  }

 private:
  static void for_each_text(Facts& facts, const std::function<void(std::string&)>& visit) {
    visit(facts.origin.application);
    visit(facts.origin.system);
    visit(facts.origin.note);
    for (Variable& variable : facts.origin.environment) visit(variable.value);
    for (Note& note : facts.notes) visit(note.text);
    if (facts.stop) visit(facts.stop->reason);
    if (!facts.fault_summary) return;
    FaultSummary& summary = *facts.fault_summary;
    for (std::string* text : {&summary.symptom, &summary.place, &summary.type, &summary.workaround, &summary.diagnosis})
      visit(*text);
    for (auto* list : {&summary.right_on, &summary.wrong_on, &summary.ruled_out}) std::ranges::for_each(*list, visit);
  }

  std::string bare(const Blob& source) const { return bare_source(read_text(source, trace_.file)); }

  void gather() {
    const auto observe = [&](std::string_view text) {
      mask_.observe_text(text);
      return std::string();
    };
    Tracker tracker;
    StepReader reader(trace_.file);
    for (Step step; reader.next(step);) {
      throw_if_interrupted();
      const Effects& effects = tracker.apply(step);
      if (const auto* program = step.as<CreateProgram>()) {
        if (program->form == ProgramForm::source) sources_.insert(bare(program->content));
        if (program->form == ProgramForm::il) without_debug_text(read_blob(program->content, trace_.file), observe);
      } else if (const auto* build = step.as<Build>()) {
        mask_.observe_build(*build);
        option_sets_.insert(build->options);
        sources_.insert(bare_source(build->prelude));
        for (const IncludedFile& file : build->files) sources_.insert(bare(file.content));
      } else if (const auto* link = step.as<Link>()) {
        option_sets_.insert(link->options);
      } else if (step.as<CreateKernel>() != nullptr && effects.kernel &&
                 source_units(effects.kernel->program).empty()) {
        renaming_.keep(effects.kernel->name);
      }
    }
  }

  void choose_names() {
    for (const std::string& options : option_sets_) renaming_.observe_options(mask_.options(options));
    for (const std::string& source : sources_) renaming_.observe_source(mask_.source(source));
    for (const std::string& word : mask_.words_in_macro_includes()) renaming_.keep(word);
    for (const std::string& word : options_.kept) renaming_.keep(word);
    renaming_.decide([&](const std::string& word) { return options_.renames || mask_.names_user(word); });
    note_unrenamed(renaming_.pasted(), "that macros may paste together or quote");
    note_unrenamed(renaming_.tested(), "that only a compiler could define");
  }

  void note_unrenamed(const std::set<std::string>& words, std::string_view why) {
    if (words.empty()) return;
    result_.remaining.add(
        formatted("{} {}: {}", counted(words.size(), "identifier"), why, some_of({words.begin(), words.end()})));
  }

  /// A compiler's log quotes the source, comments and all. A replay makes a new one.
  void drop_log(std::string& log) {
    result_.logs += trimmed(log).empty() ? 0 : 1;
    log.clear();
  }

  void clean(Facts& facts) {
    for_each_text(facts, [&](std::string& text) { text = mask_.text(text); });
    if (options_.renames) facts.origin.application = "application";
    facts.origin.note = renaming_.words(facts.origin.note);
    if (!facts.origin.note.empty()) result_.remaining.add("the sender's note: " + facts.origin.note);
    if (facts.stop) drop_log(facts.stop->log);
    if (auto& summary = facts.fault_summary) {
      drop_log(summary->log);
      summary->diagnosis = renamed_after("Kernel ", renamed_after("kernel ", summary->diagnosis));
      for (std::string* text : {&summary->symptom, &summary->place, &summary->type}) *text = renaming_.words(*text);
      for (Variable& setting : summary->comparing) {
        const size_t equals = setting.value.find('=');
        if (equals != std::string::npos)
          setting.value.replace(0, equals, renaming_.words(setting.value.substr(0, equals)));
      }
    }
    // The copy's kernels may print other text.
    facts.origin.holds_output = false;
    for (Note& note : facts.notes) {
      note.launches.clear();
      if (note.kind != NoteKind::output) note.text = renamed_after("kernel ", renamed_after("#include ", note.text));
    }
  }

  /// The rest of the sentence is ours, and its words may be identifiers by chance.
  std::string renamed_after(std::string_view marker, std::string text) const {
    for (size_t at = text.find(marker); at != std::string::npos; at = text.find(marker, at)) {
      at += marker.size();
      const size_t length = std::min(text.find_first_of(" \"", at), text.size()) - at;
      text.replace(at, length, renaming_.words(text.substr(at, length)));
    }
    return text;
  }

  std::string cleaned(const std::string& bare_text) { return renaming_.source(mask_.source(bare_text)); }
  void replace(Blob& blob, ByteSpan bytes) { blob = writer_.store({bytes.data(), bytes.size()}); }
  void clean_source(Blob& source) { replace(source, bytes_of(cleaned(bare(source)))); }

  void clean(CreateProgram& program) {
    if (program.form == ProgramForm::source) return clean_source(program.content);
    if (program.form != ProgramForm::il && program.form != ProgramForm::binary) return;
    const auto mask = [&](std::string_view text) { return mask_.text(text); };
    std::optional<Bytes> module;
    if (program.form == ProgramForm::il) module = without_debug_text(read_blob(program.content, trace_.file), mask);
    if (!module)
      return result_.remaining.add(
          "programs that are held only as binaries, which may hold their whole source, with its comments and paths; "
          "\"clreplay record --prefer-source\" avoids them");
    replace(program.content, *module);
    if (options_.renames) result_.remaining.add("the identifiers in SPIR-V programs");
  }

  void clean(Build& build) {
    build.options = renaming_.options(mask_.options(build.options));
    build.directory = mask_.path(build.directory);
    build.prelude = cleaned(bare_source(build.prelude));
    for (EmbeddedHeader& header : build.headers) header.name = mask_.path(header.name);
    for (IncludedFile& file : build.files) {
      file.path = mask_.path(file.path);
      clean_source(file.content);
    }
  }

  void clean(Step& step) {
    if (auto* program = step.as<CreateProgram>()) clean(*program);
    if (auto* build = step.as<Build>()) clean(*build);
    if (auto* link = step.as<Link>()) link->options = renaming_.options(mask_.options(link->options));
    if (auto* kernel = step.as<CreateKernel>()) kernel->name = renaming_.words(kernel->name);
    if (step.outcome) drop_log(step.outcome->log);
    for (Parameter& parameter : step.parameters) {
      parameter.name = renaming_.words(parameter.name);
      parameter.type = renaming_.words(parameter.type);
    }
  }

  const OpenTrace& trace_;
  const ScrubOptions& options_;
  Writer writer_;
  Mask mask_{{options_.hidden, options_.renames, options_.keeps_strings}};
  Renaming renaming_;
  std::set<std::string> sources_;  ///< Without comments.
  std::set<std::string> option_sets_;
  Scrubbed result_;
};

}  // namespace

Scrubbed scrub(const OpenTrace& trace, const ScrubOptions& options, File output) {
  if (options.renames && libclang() == nullptr)
    throw Error(formatted("--rename needs libclang ({}), whose headers say which names are OpenCL's own",
                          os::source_of(os::Software::libclang)));
  return Scrubber(trace, options, std::move(output)).run();
}

}  // namespace clr

#include "replay/inspect/extract.hpp"

#include <nlohmann/json.hpp>

#include "replay/cli/comparing.hpp"
#include "replay/cli/editing.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/json.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_listed_files = 40;

struct ExtractArguments : Options {
  Text trace = positional("TRACE", "The trace to take from; with no selection, its sources and read-backs");
  Text output = text("-o,--output", "DIR", "The folder to write to");
  Flag sources = flag("--sources", "Select the sources, with their includes and build options");
  Flag readbacks =
      flag("--readbacks", "Select the read-backs: the recorded ones or, with --device, --flags or an edit, a replay's");
  Texts before = texts("--before", "N[-M]", "Select the buffers and images of these launches, before each");
  Texts after = texts("--after", "N[-M]", "Select them after each");
  Texts launches = texts("--launch", "N[-M]", "Select them before and after each");
  Flag binaries = flag("--binaries", "Select the binary and the log that --device gives for each build");
  Texts objects =
      texts("--object", "WHAT", "Only this buffer or image: its number, an argument's name or KERNEL.ARGUMENT");
  Texts types = texts("--type", "[WHAT=]TYPE", "Write it as this built-in type, or as \"bytes\"");
  Texts shapes = shape_option(*this);
  Text device = text("--device", "D", "The device to replay or build on (default: the recorded one)");
  Texts flags = texts("--flags", "F", "Add build options");
  EditArguments edits{*this};
  Number timeout = timeout_option(*this);
  Flag force = flag("--force", "Replace files in DIR that have other content, edited ones too");
};

Moments moments_of(const ExtractArguments& arguments) {
  Moments moments;
  for (const std::string& text : arguments.launches) moments.before.push_back(NumberRange::parse("--launch", text));
  moments.after = moments.before;
  for (const std::string& text : arguments.before) moments.before.push_back(NumberRange::parse("--before", text));
  for (const std::string& text : arguments.after) moments.after.push_back(NumberRange::parse("--after", text));
  return moments;
}

std::string extracted_summary(const std::string& path, const OutputFolder& folder, const std::string& device) {
  const size_t count = folder.entries().size();
  std::vector<std::vector<std::string>> rows;
  for (const OutputFolder::Entry& entry : std::span(folder.entries()).first(std::min(count, most_listed_files)))
    rows.push_back({entry.name, one_line(entry.description)});
  return formatted("wrote {} to {}{}\n{}{}", counted(count, "file"), path, device.empty() ? "" : ", using " + device,
                   table(rows),
                   count > rows.size() ? formatted("  and {} more; --json lists them\n", count - rows.size()) : "");
}

std::string extracted_json(const std::string& path, const OutputFolder& folder, const std::string& device,
                           const Remarks& remarks) {
  Json result{{"folder", path},
              {"device", device.empty() ? Json() : Json(device)},
              {"files", Json::array()},
              {"warnings", remarks.all()}};
  for (const OutputFolder::Entry& entry : folder.entries())
    result["files"].push_back({{"name", entry.name}, {"description", entry.description}});
  return json_text(result);
}

void extract_replayed_readbacks(const Extraction& job, const Configuration& device, double timeout,
                                const MemoryChoice& choice) {
  const Run run(job.trace, device, {timeout});
  job.remarks.add(run.remarks());
  if (const auto& stop = run.facts().stop) {
    job.remarks.add(formatted("the replay stopped at {}, so later read-backs are missing: {}",
                              describe_command(job.trace.file, stop->command), stop->reason));
  }
  extract_readbacks(job, run.result(), run.chunks(), choice);
}

int extract(const ExtractArguments& arguments, const Invocation& invocation) {
  if (arguments.output.empty()) throw Error("extract needs -o DIR, the folder to write to");
  const double timeout = timeout_or_default(arguments.timeout);
  const Moments moments = moments_of(arguments);
  const bool at_launches = !moments.before.empty() || !moments.after.empty();
  MemoryChoice choice{arguments.objects};
  for (const std::string& text : arguments.types) choice.types.push_back(TypeOverride::parse(text));
  choice.shapes = shapes_given(arguments.shapes);
  const bool wants_readbacks = arguments.readbacks || (!at_launches && !choice.objects.empty());
  const bool by_default = !at_launches && !arguments.sources && !wants_readbacks && !arguments.binaries;
  const bool readbacks = wants_readbacks || by_default;
  const Edits edits = arguments.edits.edits();
  const bool runs_anew = !arguments.device.empty() || !arguments.flags.empty() || !edits.empty();

  Remarks remarks;
  const EditedTrace versions(open_verified(arguments.trace), edits, remarks);
  const OpenTrace& trace = versions.edited();
  remarks.add(trace.survey.warnings);
  std::optional<Configuration> device;
  if (at_launches || arguments.binaries || (readbacks && runs_anew)) {
    Catalog catalog;
    device = {chosen_or_recorded(arguments.device, trace.survey, catalog, remarks), {anchored(arguments.flags), ""}};
  } else if (runs_anew) {
    remarks.add("the sources are written as recorded, whatever the device, flags or edits");
  }
  choice.shapes.probe = device ? store_probe(
                                     trace, [&] { return *device; }, timeout)
                               : store_probe(trace, std::string(), timeout);
  using enum OutputFolder::Existing;
  OutputFolder folder(arguments.output, arguments.force ? replace : refuse_other_content, arguments.trace);
  const Extraction job{trace, folder, remarks};
  if (arguments.sources || by_default) extract_sources({versions.unedited(), folder, remarks});
  if (readbacks && runs_anew) extract_replayed_readbacks(job, *device, timeout, choice);
  if (readbacks && !runs_anew) extract_readbacks(job, trace.file, trace.file, choice);
  if (at_launches) extract_launches(job, *device, timeout, moments, choice);
  if (arguments.binaries) extract_binaries(job, *device, timeout);
  if (folder.entries().empty()) {
    print_warnings(remarks.all());
    throw Error("nothing was extracted: the trace holds none of what was asked for");
  }
  folder.commit();
  const std::string label = device ? device->label() + versions.label() : "";
  print(invocation.json ? extracted_json(arguments.output, folder, label, remarks)
                        : extracted_summary(arguments.output, folder, label));
  print_warnings(remarks.all());
  return 0;
}

const CommandEntry extract_entry(110, "extract", extract, "Write sources, buffers, images or binaries to files",
                                 "clreplay extract app.cltrace -o out\n"
                                 "clreplay extract app.cltrace -o out --after 31 --object result --device gpu\n"
                                 "clreplay extract app.cltrace -o out --binaries --device gpu");

}  // namespace
}  // namespace clr

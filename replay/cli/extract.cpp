#include "replay/inspect/extract.hpp"

#include <nlohmann/json.hpp>

#include "replay/cli/command_line.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/editing.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/json.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_listed_files = 40;

struct ExtractArguments {
  std::string trace;
  std::string output;
  bool sources = false;
  bool readbacks = false;
  bool binaries = false;
  std::vector<std::string> launches;
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::vector<std::string> objects;
  std::vector<std::string> types;
  std::string device;
  std::vector<std::string> flags;
  Edits edits;
  std::optional<double> timeout;
  bool force = false;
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
  std::vector<std::vector<std::string>> rows;
  for (const OutputFolder::Entry& entry : folder.entries()) {
    if (rows.size() < most_listed_files) rows.push_back({entry.name, one_line(entry.description)});
  }
  const size_t count = folder.entries().size();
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

int extract(ExtractArguments arguments, const Invocation& invocation) {
  if (arguments.output.empty()) throw Error("extract needs -o DIR, the folder to write to");
  const double timeout = timeout_or_default(arguments.timeout);
  const Moments moments = moments_of(arguments);
  const bool at_launches = !moments.before.empty() || !moments.after.empty();
  MemoryChoice choice{arguments.objects};
  for (const std::string& text : arguments.types) choice.types.push_back(TypeOverride::parse(text));
  if (!at_launches && !choice.objects.empty()) arguments.readbacks = true;
  if (!at_launches && !arguments.sources && !arguments.readbacks && !arguments.binaries)
    arguments.sources = arguments.readbacks = true;
  const bool runs_anew = !arguments.device.empty() || !arguments.flags.empty() || !arguments.edits.empty();

  Remarks remarks;
  const EditedTrace versions(open_verified(arguments.trace), arguments.edits, remarks);
  const OpenTrace& trace = versions.edited();
  remarks.add(trace.survey.warnings);
  std::optional<Configuration> device;
  if (at_launches || arguments.binaries || (arguments.readbacks && runs_anew)) {
    Catalog catalog;
    device = {chosen_or_recorded(arguments.device, trace.survey, catalog, remarks), {anchored(arguments.flags), ""}};
  } else if (runs_anew) {
    remarks.add("the sources are written as recorded, whatever the device, flags or edits");
  }
  using enum OutputFolder::Existing;
  OutputFolder folder(arguments.output, arguments.force ? replace : refuse_other_content, arguments.trace);
  const Extraction job{trace, folder, remarks};
  if (arguments.sources) extract_sources({versions.unedited(), folder, remarks});
  if (arguments.readbacks && runs_anew) extract_replayed_readbacks(job, *device, timeout, choice);
  if (arguments.readbacks && !runs_anew) extract_readbacks(job, trace.file, trace.file, choice);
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

void declare_extract(Options& options, ExtractArguments& arguments) {
  options.positional("TRACE", arguments.trace, "The trace to take from; with no selection, its sources and read-backs");
  options.text("-o,--output", "DIR", arguments.output, "The folder to write to");
  options.flag("--sources", arguments.sources, "Select the sources, with their includes and build options");
  options.flag("--readbacks", arguments.readbacks,
               "Select the read-backs: the recorded ones or, with --device, --flags or an edit, a replay's");
  options.texts("--before", "N[-M]", arguments.before, "Select the buffers and images of these launches, before each");
  options.texts("--after", "N[-M]", arguments.after, "Select them after each");
  options.texts("--launch", "N[-M]", arguments.launches, "Select them before and after each");
  options.flag("--binaries", arguments.binaries, "Select the binary and the log that --device gives for each build");
  options.texts("--object", "WHAT", arguments.objects,
                "Only this buffer or image: its number, an argument's name or KERNEL.ARGUMENT");
  options.texts("--type", "[WHAT=]TYPE", arguments.types, "Write it as this built-in type, or as \"bytes\"");
  options.text("--device", "D", arguments.device, "The device to replay or build on (default: the recorded one)");
  options.texts("--flags", "F", arguments.flags, "Add build options");
  declare_edits(options, arguments.edits);
  declare_timeout(options, arguments.timeout);
  options.flag("--force", arguments.force, "Replace files in DIR that have other content, edited ones too");
}

const CommandEntry extract_entry(110, {"extract", "Write sources, buffers, images or binaries to files",
                                       "clreplay extract app.cltrace -o out\n"
                                       "clreplay extract app.cltrace -o out --after 31 --object result --device gpu\n"
                                       "clreplay extract app.cltrace -o out --binaries --device gpu",
                                       with_arguments(declare_extract, extract)});

}  // namespace
}  // namespace clr

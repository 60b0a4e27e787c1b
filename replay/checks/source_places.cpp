#include "replay/checks/source_places.hpp"

#include <filesystem>

#include "replay/diagnose/lab.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_findings_in_launch = 4;

std::string line_of(std::string_view text, uint32_t number) {
  for (; number > 1 && contains(text, "\n"); --number) text.remove_prefix(text.find('\n') + 1);
  return number == 1 ? std::string(text.substr(0, text.find_first_of("\r\n"))) : "";
}

/// The simulator knows a file by the path that led to it in the mirror: from the working directory, or from the root.
bool is_file(const Build& build, const std::string& recorded, const std::string& reported) {
  using Path = std::filesystem::path;
  const bool through_link = reported.starts_with(".folder-") &&
                            recorded.ends_with(reported.substr(std::min(reported.find('/'), reported.size())));
  return through_link || (Path(build.directory) / reported).lexically_normal() == recorded ||
         (reported.starts_with('/') && reported.ends_with(recorded));
}

SourceLine locate(const Incident& incident, const Work& work, const ChunkSource& chunks, std::string label) {
  SourceLine place{std::nullopt, incident.line, incident.column, {}, std::move(label)};
  const bool in_main_source = incident.file.empty() || incident.file.ends_with("input.cl");
  if (!in_main_source) place.file = incident.file;
  for (const ProgramRef& unit : source_units(work.effects.kernel->program)) {
    if (in_main_source) {
      const std::string source = read_text(unit->creation.content, chunks);
      const std::string text = line_of(source, incident.line);
      if (trimmed(text) == incident.shown_text || (place.text.empty() && contains(source, work.effects.kernel->name)))
        place.text = text;
      continue;
    }
    for (const IncludedFile& file : unit->build->files) {
      if (is_file(*unit->build, file.path, incident.file))
        return {file.path, place.line, place.column, line_of(read_text(file.content, chunks), place.line), place.label};
    }
    for (const auto& [name, content] : unit->headers) {
      if (incident.file.ends_with(name))
        return {name, place.line, place.column, line_of(read_text(content, chunks), place.line), place.label};
    }
  }
  return place;
}

bool is_load(const Incident& incident) { return contains(incident.instruction, "load"); }
bool is_atomic(const Incident& incident) { return contains(incident.instruction, "atom"); }

void describe_race(SimulatorReport report, const Work& work, const ChunkSource& chunks, Finding& finding) {
  // The plain store is usually what has to change, so it comes first.
  std::stable_partition(report.incidents.begin(), report.incidents.end(),
                        [](const Incident& each) { return !is_load(each) && !is_atomic(each); });
  const bool local = contains(report.headline, "local");
  const bool across_groups =
      report.incidents.front().coordinates("Group") != report.incidents.back().coordinates("Group");
  for (const Incident& incident : report.incidents) {
    const char* verb = is_load(incident) ? "reads it" : is_atomic(incident) ? "updates it" : "writes it";
    finding.lines.push_back(locate(
        incident, work, chunks,
        formatted("work-item {} of group {} {}", incident.coordinates("Global"), incident.coordinates("Group"), verb)));
  }
  finding.verdict = formatted("work-items of {} use the same {} memory with nothing to order them",
                              across_groups ? "different work-groups" : "one work-group", local ? "local" : "global");
  finding.advice =
      across_groups
          ? "A barrier orders only the work-items of one group. Use atomics for every access, or do the earlier step "
            "in a launch of its own."
          : formatted("Put barrier({}) between the two accesses, where every work-item reaches it, or use atomics.",
                      local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE");
}

Finding finding_for(const SimulatorReport& report, Cause cause, const Work& work, const ChunkSource& chunks) {
  Finding finding = Lab::about(work, cause);
  const Incident& incident = report.incidents.front();
  const std::string who = incident.entity.empty() ? "" : formatted("work-item {} ", incident.coordinates("Global"));
  if (cause == Cause::race) {
    describe_race(report, work, chunks, finding);
  } else if (cause == Cause::barrier_divergence) {
    finding.verdict = "the work-items of a group do not all reach the same barrier";
    finding.advice =
        "Move the barrier out of the condition or loop that differs between work-items, and let no work-item return "
        "before it.";
    for (const Incident& each : report.incidents) {
      if (each.line != 0) finding.lines.push_back(locate(each, work, chunks, "only some work-items get here"));
    }
  } else if (cause == Cause::out_of_bounds) {
    const char* verb = contains(report.headline, "write")  ? "writes"
                       : contains(report.headline, "read") ? "reads"
                                                           : "indexes";
    finding.verdict = formatted("it {} outside its memory", verb);
    finding.advice =
        "Check the index against the size of the buffer or array; a global size that was rounded up needs a guard in "
        "the kernel.";
    finding.lines.push_back(locate(incident, work, chunks, formatted("{}{} out of bounds", who, verb)));
  } else {
    finding.verdict = "it uses a value that nothing initialised";
    finding.advice =
        "Give the variable, or the local memory, a value on every path before this use. Neither starts as zero.";
    finding.lines.push_back(locate(incident, work, chunks, who + "uses it"));
  }
  std::erase_if(finding.lines, [](const SourceLine& line) { return line.line == 0; });
  finding.verdict = formatted("Kernel {} is at fault: {}.", work.effects.kernel->name, finding.verdict);
  finding.evidence.push_back(formatted("Oclgrind, on launch {} alone: {}", work.effects.launch,
                                       report.headline.substr(0, report.headline.find(" address 0x"))));
  if (work.step.as<Launch>()->local == Size3{} && cause != Cause::uninitialized) {
    finding.evidence.emplace_back(
        "the launch leaves the work-group size to the driver; the check used groups of up to 64");
  }
  return finding;
}

}  // namespace

std::vector<Finding> kernel_faults(const SimulatorLog& log, const Work& work, const ChunkSource& chunks) {
  const auto has = [&](Cause cause) {
    return std::any_of(log.reports.begin(), log.reports.end(),
                       [&](const SimulatorReport& each) { return each.cause == cause; });
  };
  std::vector<Finding> findings;
  for (const SimulatorReport& report : log.reports) {
    if (!report.cause || findings.size() == most_findings_in_launch) continue;
    // Past a divergent barrier nothing is ordered, and one uninitialised value spreads to many lines.
    if (has(Cause::barrier_divergence) && report.cause != Cause::barrier_divergence) continue;
    if (report.cause == Cause::uninitialized && !findings.empty()) continue;
    findings.push_back(finding_for(report, *report.cause, work, chunks));
  }
  return findings;
}

}  // namespace clr

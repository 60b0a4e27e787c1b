#include "replay/archive/check.hpp"

#include <list>
#include <thread>

#include "replay/archive/entry.hpp"
#include "replay/compare/settings.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/survey/skim.hpp"
#include "replay/text/progress.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

ReportedDevice reported_device(const Target& target) {
  const Device& device = target.device;
  const std::string name = driver_name(device);
  return {contains(device.driver_version, name) ? device.driver_version : name + " " + device.driver_version,
          device_label(device), target.driver.location(), formatted("{}, device {}", device.platform, target.index)};
}

/// The options of a replay that say how values are compared.
std::string comparing_words(const Tolerance& tolerance, const std::vector<std::string>& types) {
  std::string words = settings_text(settings_of({tolerance}));
  for (const std::string& type : types) words += " --type " + shell_word(type);
  return words;
}

class ArchiveCheck {
 public:
  ArchiveCheck(const CheckOptions& options, Remarks warnings) : options_(options), warnings_(std::move(warnings)) {
    if (!options.reference.empty()) {
      reference_ = catalog_.choose(options.reference);
      reference_words_ = " --reference " + shell_word(options.reference);
    }
    std::string device_words;
    for (const std::string& name : options.devices) {
      device_words += " --device " + shell_word(name);
      const Target target = catalog_.choose(name);
      if (const size_t known = report_.devices.size(); report_.add_device(reported_device(target)) < known) {
        warnings_.add(formatted("\"{}\" names a device for the second time, and is left out", name));
      } else {
        named_.emplace_back(name, target);
      }
    }
    report_.options = trimmed(device_words + reference_words_ + comparing_words(options.tolerance, options.types));
    if (!options.flags.empty()) report_.options += " --flags " + shell_word(options.flags);
    report_.shard_count = options.shard.count;
    report_.shards = {options.shard.index};
  }

  void plan(const ArchivedTrace& trace) {
    Sidecar sidecar = trace.sidecar;
    sidecar.tolerance = options_.tolerance.or_else(sidecar.tolerance);
    if (options_.timeout) sidecar.timeout = options_.timeout;
    sidecar.types.insert(sidecar.types.end(), options_.types.begin(), options_.types.end());
    std::vector<std::pair<std::string, Target>> targets = named_;
    std::optional<Device> suspect;
    if (targets.empty()) targets.emplace_back("", own_target(trace.path, suspect));
    for (const std::string& own : sidecar.flag_sets) {
      const std::string flags(trimmed(own + " " + options_.flags));
      for (const auto& [name, target] : targets) {
        std::string command = "clreplay replay " + shell_word(trace.path);
        if (!name.empty()) command += " --device " + shell_word(name);
        if (!flags.empty()) command += " --flags " + shell_word(flags);
        if (sidecar.timeout) command += formatted(" --timeout {}", *sidecar.timeout);
        command += reference_words_ + comparing_words(sidecar.tolerance, sidecar.types);
        EntryResult result{trace.path, flags, report_.add_device(reported_device(target)), sidecar.description};
        result.command = command;
        result.lacks_suspect = suspect && !same_driver_and_device(*suspect, target.device);
        entries_.push_back({sidecar, target, reference_, result});
        if (reference_ && flags.empty() && reported_device(*reference_) == reported_device(target))
          warnings_.add(device_label(target.device) + " is also the reference, so it is only held against itself");
      }
    }
  }

  ArchiveReport run(const std::vector<ArchivedTrace>& traces) {
    report_.archive = archive_fingerprint(traces);
    for (const ArchivedTrace& trace : traces) {
      if (options_.shard.holds(trace)) plan(trace);
    }
    // An entry may need a second driver as a witness. They are asked for their devices once, and not by each entry.
    if (entries_.size() > 1) catalog_.all();
    Progress progress("checking", 0);
    std::list<EntryProcess> running;
    for (size_t next = 0; next < entries_.size() || !running.empty();) {
      for (; next < entries_.size() && running.size() < options_.jobs; ++next)
        running.emplace_back(entries_[next], catalog_, options_.jobs);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      if (running.remove_if(std::mem_fn(&EntryProcess::collect)) > 0)
        progress.describe(formatted("checked {} of {}", next - running.size(), entries_.size()));
      throw_if_interrupted();
      progress.show(0);
    }
    for (ArchiveEntry& entry : entries_) {
      for (const std::string& gap : entry.gaps) warnings_.add(one_line(entry.result.trace) + ": " + gap);
      report_.results.push_back(std::move(entry.result));
      report_.has_lost_connection |= entry.has_lost_connection;
    }
    if (const std::vector<Variable> variables = describe_origin("").environment; !variables.empty())
      warnings_.add("the drivers of this machine ran with " + variables_text(variables));
    report_.warnings = warnings_.all();
    return std::move(report_);
  }

 private:
  /// Sets `suspect` if the trace names one.
  Target own_target(const std::string& path, std::optional<Device>& suspect) {
    std::optional<Survey> survey;
    try {
      survey = skim_trace(TraceFile(path));
    } catch (const std::exception&) {
      // Its entry will fail, and say why.
    }
    if (survey && survey->facts.fault_summary) suspect = survey->facts.fault_summary->suspect;
    if (const Device* device = survey ? survey->suspected_device() : nullptr) {
      if (const std::optional<Target> target = catalog_.find_recorded(*device)) return *target;
      warnings_.add(formatted("{} is not here, so its traces run on another device", device_label(*device)));
    }
    if (const std::optional<Target> cpu = catalog_.find_cpu()) return *cpu;
    const std::vector<Target> all = catalog_.all();
    return all.empty() ? catalog_.choose("cpu") : all[0];
  }

  const CheckOptions& options_;
  Remarks warnings_;
  Catalog catalog_;
  std::vector<std::pair<std::string, Target>> named_;
  std::optional<Target> reference_;
  std::string reference_words_;
  std::vector<ArchiveEntry> entries_;
  ArchiveReport report_;
};

}  // namespace

std::string driver_name(const Device& device) {
  return contains(lower_case(device.platform_vendor), "pocl") ? "PoCL" : device.platform;
}

ArchiveReport check_archive(const std::vector<ArchivedTrace>& traces, const CheckOptions& options, Remarks warnings) {
  return ArchiveCheck(options, std::move(warnings)).run(traces);
}

}  // namespace clr

#include "replay/diagnose/testbed.hpp"

#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::optional<Target> choose_suspect(const Survey& survey, const std::string& name, Catalog& catalog) {
  const Device* recorded = survey.suspected_device();
  if (!name.empty() || recorded == nullptr) return catalog.choose(name.empty() ? "cpu" : name);
  std::optional<Target> found = catalog.find_recorded(*recorded);
  if (found && same_driver_and_device(found->device, *recorded)) return found;
  if (!survey.facts.fault_summary) return std::nullopt;
  if (!survey.has_confirmed_values() && survey.device && same_driver_and_device(*survey.device, *recorded))
    return std::nullopt;
  throw Error(formatted("the trace {} {}, which is not here, and holds {} results; name a --device",
                        survey.has_confirmed_values() ? "was reduced for" : "is about", device_label(*recorded),
                        survey.has_confirmed_values() ? "a reference's" : "another device's"));
}

}  // namespace

Devices choose_devices(const OpenTrace& trace, const DiagnoseOptions& options, Catalog& catalog) {
  return devices_around(trace, choose_suspect(trace.survey, options.device, catalog), options.reference, catalog);
}

Devices devices_around(const OpenTrace& trace, std::optional<Target> suspect, const std::string& reference,
                       Catalog& catalog) {
  Devices devices{.suspect = std::move(suspect)};
  if (devices.suspect) require_device_suffices(trace, *devices.suspect);
  const Device* suspected = devices.suspect ? &devices.suspect->device : trace.survey.suspected_device();
  if (suspected == nullptr) throw Error("the trace names no device; name a --device");
  devices.suspected = *suspected;
  if (!devices.suspect && trace.survey.is_edited)
    throw Error(formatted("an edit has to run, and {} is not here; name a --device", device_label(*suspected)));

  std::vector<Configuration>& references = devices.references;
  const auto add = [&](const Configuration& candidate) {
    const Device& device = candidate.target.device;
    const auto is_it = [&](const Configuration& each) { return same_driver_and_device(each.target.device, device); };
    const bool is_suspect = same_driver_and_device(device, devices.suspected) && candidate.flags.empty();
    if (is_suspect || std::ranges::any_of(references, is_it)) return;
    if (trace.survey.needs.lacking(device, trace.survey.facts.devices, trace.file).empty())
      references.push_back(candidate);
  };
  if (!reference.empty()) {
    references.push_back({catalog.choose(reference)});
    require_device_suffices(trace, references[0].target);
  }
  for (const Target& target : catalog.other_cpus({devices.suspected})) add({target});
  for (const Target& target : catalog.other_cpus({})) add({target});
  devices.simulator = catalog.find_simulator();
  if (devices.simulator) {
    // Its default limits are small, and nothing but a setting.
    devices.simulator->driver.environment.insert({{"OCLGRIND_GLOBAL_MEM_SIZE", "4000000000"},
                                                  {"OCLGRIND_LOCAL_MEM_SIZE", "4194304"},
                                                  {"OCLGRIND_CONSTANT_MEM_SIZE", "134217728"},
                                                  {"OCLGRIND_MAX_WGSIZE", "8192"}});
    add(unoptimised(*devices.simulator));
  }
  if (references.empty() && devices.suspect) {
    references.push_back(unoptimised(*devices.suspect));
    devices.warnings.add(
        "no other implementation here can run the trace, so the reference is the same device, unoptimised");
  }
  if (references.empty()) require_device_suffices(trace, catalog.choose("cpu"));
  if (references.empty()) throw Error("no device here can run the trace");
  return devices;
}

Rig& Testbed::rig(const Configuration& device) {
  Rig& found = rigs_.try_emplace(device.target.driver.library + device.label(), benches, device).first->second;
  found.bench().with_timeout(benches.timeout);
  return found;
}

Results Testbed::run(const Configuration& device, const Work& work, const State& before, const std::string& prelude,
                     double timeout) {
  // The simulator is given flags of Clang's, which would be left out of a program as another driver's.
  const bool has_own_bench = device.target.is_simulator() || !work.is_launch();
  Bench& bench = rig(has_own_bench ? device : Configuration{device.target}).bench();
  bench.with_timeout(std::min(timeout, benches.timeout));
  return bench.run(versions.changed(work, has_own_bench ? FlagChange() : device.flags, prelude), before);
}

void Testbed::forget_contents() {
  for (auto& [name, each] : rigs_) each.bench().forget_contents();
}

void Testbed::release(std::span<const Work> works) {
  for (auto& [name, each] : rigs_) each.bench().release(works);
}

}  // namespace clr

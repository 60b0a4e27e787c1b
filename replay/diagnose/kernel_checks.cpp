#include "replay/diagnose/kernel_checks.hpp"

#include <utility>

#include "replay/checks/source_places.hpp"
#include "trace/container.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

// The simulator takes some microseconds for a work-item, and 48 bytes for each byte that it watches for races.
constexpr uint64_t most_work_items = 1U << 17;
constexpr uint64_t most_work_items_if_thorough = 1U << 21;
constexpr uint64_t most_bytes_for_races = 64U << 20;
constexpr uint64_t most_bytes = 512U << 20;
constexpr double seconds_for_launch = 15;
constexpr double seconds_for_launch_if_thorough = 90;
// What further launches of one kernel may cost.
constexpr uint64_t checks_of_kernel = 128;
constexpr uint64_t checks_of_shape = 32;
constexpr uint64_t work_items_of_kernel = 1U << 16;
constexpr double seconds_for_kernel = 4;

/// What decides a launch's addresses and branches, apart from the data in memory.
uint64_t shape_of(const Work& work) {
  const Launch& launch = *work.step.as<Launch>();
  Bytes all;
  for (const Size3* size : {&launch.offset, &launch.global, &launch.local}) append_bytes(all, raw_bytes(*size));
  for (const auto& [index, argument] : work.kernel->arguments) {
    append_bytes(all, raw_bytes(argument.amount));
    if (argument.kind == ArgKind::value) append_bytes(all, argument.value);
  }
  for (const Access& access : work.effects.accesses) append_bytes(all, raw_bytes(access.memory->size));
  return hash_of(all).low;
}

}  // namespace

uint64_t work_items_of(const Launch& launch) {
  uint64_t items = 1;
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) items *= launch.global[axis];
  return items;
}

Work with_plausible_groups(Work work) {
  Launch& launch = *work.step.as<Launch>();
  if (launch.local != Size3{}) return work;
  uint64_t room = 64;
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) {
    uint64_t& size = launch.local[axis] = std::max<uint64_t>(std::min(room, launch.global[axis]), 1);
    while (launch.global[axis] % size != 0) --size;
    room /= size;
  }
  return work;
}

bool Checker::wants(const Work& work) const {
  if (!lab_.simulator || !work.is_launch() || !lab_.checks_agreeing_launches) return false;
  const auto found = histories_.find(key_of(work.effects.kernel));
  if (found == histories_.end()) return true;
  const History& history = found->second;
  if (history.checks >= checks_of_kernel || history.seconds >= seconds_for_kernel) return false;
  const auto shape = history.shapes.find(shape_of(work));
  if (shape == history.shapes.end())
    return history.work_items < 2 * work_items_of_kernel && !lab_.has_fault(work.effects.kernel);
  return shape->second < checks_of_shape && history.work_items < work_items_of_kernel &&
         !lab_.has_fault(work.effects.kernel);
}

BenchSetup Checker::setup(Mode mode, bool sampled, bool thorough) {
  const char* flags =
      mode == Mode::values_with_variables_set ? "-cl-opt-disable -ftrivial-auto-var-init=pattern" : "-cl-opt-disable";
  BenchSetup bench = lab_.setup({*lab_.simulator, {flags, ""}});
  Environment& environment = bench.configuration.target.driver.environment;
  environment["OCLGRIND_DATA_RACES"] = mode == Mode::races ? "1" : "0";
  environment["OCLGRIND_UNINITIALIZED"] = mode >= Mode::values ? "1" : "0";
  environment["OCLGRIND_QUICK"] = sampled ? "1" : "0";
  environment["OCLGRIND_MAX_ERRORS"] = "50000";
  environment["OCLGRIND_LOG"] = std::nullopt;
  bench.guard = {};
  bench.timeout = std::min(bench.timeout, thorough ? seconds_for_launch_if_thorough : seconds_for_launch);
  return bench;
}

SimulatorLog Checker::run(Mode mode, bool sampled, bool thorough, const Work& work, const State& before,
                          Results& results) {
  std::unique_ptr<Bench>& bench = benches_[{mode, sampled, thorough}];
  if (!bench) bench = std::make_unique<Bench>(lab_.trace, lab_.pool, setup(mode, sampled, thorough));
  // Only one whole write counts as initialising a buffer.
  if (mode >= Mode::values) bench->forget_contents();
  // Left to itself it runs groups of one, in which nothing local can race.
  results = bench->run(with_plausible_groups(work), before);
  if (results.stop && results.stop->kind == StopKind::failed && work.step.as<Launch>()->local == Size3{})
    results = bench->run(work, before);
  SimulatorLog log = parse_simulator_log(results.diagnostics);
  if (log.fatal.empty() && results.stop) log.fatal = results.stop->reason;
  // Its count of errors is never reset.
  if (!results.diagnostics.empty()) bench->restart();
  return log;
}

void Checker::add_findings(const SimulatorLog& log, const Work& work, Check& check) {
  for (Finding& finding : kernel_faults(log, work, lab_.trace.file)) check.findings.push_back(std::move(finding));
  for (const SimulatorReport& report : log.reports) {
    if (report.cause) continue;
    check.doubt = formatted("Oclgrind reports \"{}\" at line {}", report.headline, report.incidents[0].line);
    lab_.diagnosis.warnings.add(
        formatted("kernel {}: {}, which is undefined behaviour", work.effects.kernel->name, check.doubt));
  }
  if (log.cut_short && check.doubt.empty()) check.doubt = "Oclgrind stopped reporting before the launch ended";
  if (!log.fatal.empty()) check.doubt = "Oclgrind could not run it: " + log.fatal;
}

void Checker::check_values(const Work& work, const State& before, bool sampled, bool thorough, Check& check) {
  Results results;
  SimulatorLog log = run(Mode::values, sampled, thorough, work, before, results);
  const auto is_image = [](const Access& access) { return access.memory->image.has_value(); };
  if (!log.reports.empty() && std::any_of(work.effects.accesses.begin(), work.effects.accesses.end(), is_image)) {
    // It takes pixels for uninitialised, so here a report counts only if giving every variable a value cures it.
    const SimulatorLog anyway = run(Mode::values_with_variables_set, sampled, thorough, work, before, results);
    const size_t excused = std::erase_if(log.reports, [&](const SimulatorReport& report) {
      return std::any_of(anyway.reports.begin(), anyway.reports.end(), [&](const SimulatorReport& each) {
        return each.incidents[0].line == report.incidents[0].line;
      });
    });
    log.cut_short = false;
    if (!anyway.fatal.empty()) log = {{}, anyway.fatal};
    if (excused > 0 && contains(lab_.source_of(work), "local "))
      check.doubt = "Oclgrind cannot follow uninitialised local memory in a kernel that reads images";
  }
  add_findings(log, work, check);
}

Check Checker::examine(const Work& work, const State& before, bool thorough) {
  if (!lab_.simulator) return {{}, "Oclgrind is not installed"};
  if (source_units(work.effects.kernel->program).empty()) return {{}, "the trace does not hold its source"};
  State filled;
  uint64_t bytes = 0;
  for (const auto& [id, use] : roots_of({&work, 1})) {
    if (use.first->allocation || !work.pipes.empty()) return {{}, "Oclgrind has no shared virtual memory or pipes"};
    if ((bytes += use.first->size) > most_bytes) return {{}, "its memory is too large to simulate"};
    filled[id] = before.contains(id) ? before.at(id) : lab_.pool.store(Bytes(use.first->size));
  }
  const Mode first_mode = bytes > most_bytes_for_races ? Mode::bounds_only : Mode::races;
  bool sampled = work_items_of(*work.step.as<Launch>()) > (thorough ? most_work_items_if_thorough : most_work_items);
  Results results;
  SimulatorLog log = run(first_mode, sampled, thorough, work, filled, results);
  if (!sampled && results.stop && results.stop->kind == StopKind::hung && log.reports.empty())
    log = run(first_mode, sampled = true, thorough, work, filled, results);
  Check check;
  if (sampled) check.doubt = "it is too large to simulate whole, so only its first and last work-groups were checked";
  if (first_mode == Mode::bounds_only) check.doubt = "its memory is too large to watch for races";
  add_findings(log, work, check);
  if (!sampled && log.fatal.empty()) check.results = results;
  // Any of those faults makes values look uninitialised.
  if (check.findings.empty() && log.fatal.empty()) check_values(work, filled, sampled, thorough, check);
  return check;
}

Check Checker::check(const Work& work, const State& before, bool thorough) {
  const auto start = std::chrono::steady_clock::now();
  Check check = examine(work, before, thorough);
  programs_.insert(work.effects.kernel->program);
  History& history = histories_[key_of(work.effects.kernel)];
  // The first check pays for the build.
  if (history.checks++ > 0 || !check.doubt.empty())
    history.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  history.work_items += work_items_of(*work.step.as<Launch>());
  ++history.shapes[shape_of(work)];
  if (check.doubt.empty() && !std::exchange(history.clean_in_full, true)) ++lab_.diagnosis.kernels_checked;
  if (!check.doubt.empty() && !history.clean_in_full && check.findings.empty() && lab_.simulator) {
    lab_.diagnosis.warnings.add(
        formatted("kernel {} was not checked in full: {}", work.effects.kernel->name, check.doubt));
    history.checks = checks_of_kernel;
  }
  return check;
}

std::vector<Finding> Checker::check_fresh_memory(std::span<const Work> works, const State& before) {
  if (!lab_.simulator) return {};
  BenchSetup bench = setup(Mode::values, work_items_of(*works.back().step.as<Launch>()) > most_work_items, false);
  bench.fill.clear();
  return kernel_faults(parse_simulator_log(Bench(lab_.trace, lab_.pool, bench).run(works, before).diagnostics),
                       works.back(), lab_.trace.file);
}

void Checker::release(std::span<const Work> works) {
  for (const auto& [key, bench] : benches_) bench->release(works);
}

}  // namespace clr

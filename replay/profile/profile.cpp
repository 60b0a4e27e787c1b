#include "replay/profile/profile.hpp"

#include <numeric>

#include "replay/os/interrupt.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Some drivers answer every such query with zeros, or with the same made-up numbers.
bool is_real(const CommandTime& time) { return time.end > time.start && time.end - time.start > 1; }

Profile::Times summary_of(std::vector<uint64_t> durations) {
  if (durations.empty()) return {};
  std::ranges::sort(durations);
  const size_t count = durations.size();
  return {count, std::accumulate(durations.begin(), durations.end(), uint64_t{0}),
          std::midpoint(durations[(count - 1) / 2], durations[count / 2]), durations.back()};
}

std::string duration_text(uint64_t nanoseconds) {
  const auto value = static_cast<double>(nanoseconds);
  if (value < 999.5e3) return formatted("{:.3g} us", value / 1e3);
  if (value < 999.5e6) return formatted("{:.3g} ms", value / 1e6);
  return value < 100e9 ? formatted("{:.3g} s", value / 1e9) : formatted("{:.0f} s", value / 1e9);
}

/// A sum of kernels has no median.
enum class Shown : uint8_t { total, spread_too };

std::vector<std::string> profile_line(std::string name, const std::vector<Profile::Times>& sides, Shown shown) {
  const bool with_spread = shown == Shown::spread_too;
  const uint64_t count = std::max(sides.front().count, sides.back().count);
  std::vector<std::string> line{std::move(name), std::to_string(count)};
  for (const Profile::Times& times : sides) {
    line.push_back(times.count == 0       ? "-"
                   : times.count == count ? duration_text(times.total)
                                          : formatted("{} for {}", duration_text(times.total), times.count));
    line.push_back(times.count > 0 && with_spread ? duration_text(times.median) : "");
    if (sides.size() == 1) line.push_back(with_spread ? duration_text(times.longest) : "");
  }
  if (sides.size() == 1) return line;
  const bool comparable = sides[0].count == sides[1].count && sides[1].total > 0;
  const double ratio = comparable ? static_cast<double>(sides[0].total) / static_cast<double>(sides[1].total) : 0;
  line.push_back(!comparable ? "-" : ratio < 0.1 ? formatted("{:.2g}", ratio) : formatted("{:.2f}", ratio));
  return line;
}

}  // namespace

std::vector<TimedRun> timed_runs(const OpenTrace& trace, const std::vector<std::pair<Configuration, const Run*>>& runs,
                                 double timeout, Remarks& warnings) {
  bool by_host_clock = false;
  for (const auto& [configuration, run] : runs) {
    if (run->facts().stop)
      warnings.add(formatted("the replay on {} stopped, so its times are incomplete", configuration.label()));
    if (run->times().empty() || std::ranges::any_of(run->times(), is_real)) continue;
    by_host_clock = true;
    warnings.add(device_label(configuration.target.device) + " tells no times, so they are the host's, from a " +
                 "further replay of one command at a time; they include the driver's overhead");
  }
  const RunOptions one_at_a_time{.timeout = timeout, .serial_until = UINT64_MAX, .timed = true};
  std::vector<TimedRun> all;
  for (const auto& [configuration, run] : runs) {
    std::vector<CommandTime> times = by_host_clock ? Run(trace, configuration, one_at_a_time).times() : run->times();
    for (CommandTime& time : times)
      if (by_host_clock) std::tie(time.start, time.end) = std::tie(time.host_start, time.host_end);
    std::erase_if(times, [](const CommandTime& time) { return time.end == 0 || time.end < time.start; });
    std::ranges::sort(times, {}, &CommandTime::command);
    all.push_back({configuration.label(), std::move(times), by_host_clock});
  }
  return all;
}

void for_each_timed(const TraceFile& trace, const TimedRun& run,
                    const std::function<void(const Step&, const Effects&, const CommandTime&)>& visit) {
  Tracker tracker;
  StepReader reader(trace);
  auto time = run.times.begin();
  for (Step step; time != run.times.end() && reader.next(step);) {
    throw_if_interrupted();
    const Effects& effects = tracker.apply(step);
    while (time != run.times.end() && time->command < step.number) ++time;
    const bool does_work = effects.obstacle.empty() && (effects.kernel || !effects.accesses.empty());
    if (time != run.times.end() && time->command == step.number && does_work && enqueue_of(step.command) != nullptr)
      visit(step, effects, *time);
  }
}

Profile profile_of(const TraceFile& trace, const std::vector<TimedRun>& runs) {
  Profile profile;
  // By name and program; transfers have no program.
  std::map<std::pair<std::string, Id>, std::vector<std::vector<uint64_t>>> durations;
  for (const TimedRun& run : runs) {
    for_each_timed(trace, run, [&](const Step& step, const Effects& effects, const CommandTime& time) {
      auto& sides = effects.kernel ? durations[{effects.kernel->name, effects.kernel->program->creation.id}]
                                   : durations[{std::string(kind_name(step.command)), 0}];
      sides.resize(runs.size());
      sides[profile.sides.size()].push_back(time.end - time.start);
    });
    profile.sides.push_back({run.label, run.by_host_clock});
  }
  std::map<std::string, int> programs;
  for (const auto& [key, sides] : durations) programs[key.first] += key.second != 0 ? 1 : 0;
  for (auto& [key, sides] : durations) {
    profile.rows.push_back({key.first, key.second != 0, programs[key.first] > 1 ? key.second : 0});
    for (std::vector<uint64_t>& side : sides) profile.rows.back().sides.push_back(summary_of(std::move(side)));
  }
  const auto weight = [](const Profile::Row& row) { return std::pair(row.is_kernel, row.sides[0].total); };
  std::ranges::stable_sort(profile.rows, std::greater(), weight);
  return profile;
}

std::vector<std::vector<std::string>> profile_table(const Profile& profile) {
  std::vector<std::vector<std::string>> lines{{"kernel", "count", "total", "median", "longest"}};
  if (profile.sides.size() != 1)
    lines[0] = {"kernel", "count", "device", "median", "reference", "median", "device/reference"};
  std::vector<Profile::Times> sum(profile.sides.size());
  for (const Profile::Row& row : profile.rows) {
    if (!row.is_kernel) continue;
    lines.push_back(profile_line(row.program != 0 ? formatted("{} (program {})", row.name, row.program) : row.name,
                                 row.sides, Shown::spread_too));
    for (size_t side = 0; side < sum.size(); ++side) {
      sum[side].count += row.sides[side].count;
      sum[side].total += row.sides[side].total;
    }
  }
  if (lines.size() > 2) lines.push_back(profile_line("(all kernels)", sum, Shown::total));
  for (const Profile::Row& row : profile.rows)
    if (!row.is_kernel) lines.push_back(profile_line("(" + row.name + ")", row.sides, Shown::spread_too));
  return lines;
}

std::vector<std::vector<std::string>> profile_legend(const Profile& profile) {
  std::vector<std::vector<std::string>> lines;
  for (const Profile::Side& side : profile.sides) {
    const char* role = lines.empty() ? "device" : "reference";
    lines.push_back({role, side.label + (side.by_host_clock ? ", by the host's clock" : "")});
  }
  return lines;
}

}  // namespace clr

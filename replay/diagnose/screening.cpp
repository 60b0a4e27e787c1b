#include "replay/diagnose/screening.hpp"

#include "replay/diagnose/ancestry.hpp"
#include "replay/trials/regroup.hpp"
#include "trace/text.hpp"

namespace clr {

std::optional<Work> Screening::twin_of(const Work& launch) {
  const int alarms = false_alarms_[name_of(launch.effects.kernel)];
  if (alarms >= 2 * alarms_of_twin) return std::nullopt;
  if (alarms >= alarms_of_twin) return launch;
  return in_other_groups(testbed_.versions.changed(launch, unoptimised({}).flags), checks_.features(launch));
}

Screen::Outcome Screening::run(std::span<const Work> works, const State& before,
                               const std::function<bool(const Work&)>& wanted, Screen::Stride stride,
                               std::set<uint64_t>& twinned) {
  const auto twin_if_wanted = [&](const Work& launch) {
    std::optional<Work> twin = wanted(launch) ? twin_of(launch) : std::nullopt;
    if (twin) twinned.insert(launch.effects.launch);
    return twin;
  };
  const bool only_passes = std::ranges::none_of(works, wanted);
  const std::vector<Work> lasting = only_passes ? works_that_last(works) : std::vector<Work>();
  return Screen(testbed_.rig({*testbed_.devices.suspect}), testbed_.comparer.types(),
                diagnosis_.options.judge.compare.tolerance)
      .run(only_passes ? lasting : works, before, twin_if_wanted, stride);
}

void Screening::note_false_alarm(const Work& launch) {
  const std::string& name = launch.effects.kernel->name;
  const int alarms = ++false_alarms_[name_of(launch.effects.kernel)];
  if (alarms == alarms_of_twin)
    diagnosis_.warnings.add(
        formatted("from launch {} on, kernel {} is screened only against repeats of itself, since its "
                  "unoptimised build stops, or differs where nothing is wrong",
                  launch.effects.launch, name));
  if (alarms == 2 * alarms_of_twin)
    diagnosis_.warnings.add(
        formatted("from launch {} on, kernel {} is not screened, since even its repeats stop or differ",
                  launch.effects.launch, name));
}

void Screening::give_up_twin(const Work& launch) {
  do {
    note_false_alarm(launch);
  } while (false_alarms_.at(name_of(launch.effects.kernel)) % alarms_of_twin != 0);
}

}  // namespace clr

// What the probes cost: benchmark-probes TRACE DEVICE [oclgrind]. For each launch it gives the time of all the checked
// kernel's runs over that of the plain kernel, by the device's clock. docs/performance.md explains the figures.

#include <cmath>
#include <cstdio>

#include "replay/checks/device_checker.hpp"
#include "replay/checks/simulator.hpp"
#include "replay/run/catalog.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t runs = 5;
constexpr std::array<CheckSet, 3> check_sets{
    {{.races = false, .barriers = false, .uninitialized = false, .undefined = false},
     {.barriers = false, .uninitialized = false, .undefined = false},
     {}}};

struct Cost {
  double plain = INFINITY;
  double checked = INFINITY;
  double shadow = 0;  ///< Over the memory that the launch can write.
};

/// The least times of some runs, each of which has the checked kernel and the plain one back to back.
Cost cost_of(const Work& launch, const State& before, DeviceChecker&& checker) {
  const Examination found = checker.examine(launch, before, Baseline::plain);
  if (!found.faults.empty() || !found.coverage.is_full()) throw Error(launch.description() + " is not cleared");
  Cost cost;
  for (size_t run = 0; run < runs; ++run) {
    const Examiner::Routine routine = checker.add_routine(launch).value();
    const std::vector<Sighting> sightings = checker.rig().run(before).sightings;
    double checked = 0;
    for (size_t index = 0; index < routine.plain; ++index) checked += sightings.at(index).seconds;
    cost.checked = std::min(cost.checked, checked);
    cost.plain = std::min(cost.plain, sightings.at(routine.plain).seconds);
    const Subject& subject = routine.subject;
    cost.shadow = static_cast<double>(checker.rig().largest_shadow()) /
                  static_cast<double>(subject.layout.writable_bytes + subject.groups() * subject.layout.local_bytes);
  }
  return cost;
}

double simulated_seconds(const Work& launch, const State& before, Simulator& simulator) {
  const auto simulate = [&] {
    return simulator.examine({.races = true, .values = true}, {&launch, 1}, before, INFINITY);
  };
  simulate();  // The first run builds.
  const Examination found = simulate();
  if (!found.coverage.is_full()) throw Error("Oclgrind has not finished " + launch.description());
  return found.results->seconds;
}

void print_row(const std::string& name, const std::string& plain, const std::vector<double>& ratios) {
  std::string row = formatted("{:16}{:>10}", name, plain);
  for (const double ratio : ratios) row += formatted("{:10.2f}", ratio);
  std::puts(row.c_str());
  std::fflush(stdout);
}

void measure(const std::vector<std::string>& arguments) {
  const TraceFile trace(arguments[0]);
  ChunkPool pool(trace);
  Catalog catalog;
  const Configuration device{catalog.choose(arguments[1])};
  const BenchContext context{.pool = pool, .times_commands = true};
  std::optional<Simulator> simulator;
  if (arguments.size() > 2) simulator.emplace(BenchContext{pool}, catalog.choose(arguments[2]));
  std::printf("%s\nkernel            plain ms    bounds   + races       all    shadow%s\n", device.label().c_str(),
              simulator ? "  Oclgrind" : "");
  Bench bench(context, device);
  WorkReader reader(trace);
  State state;
  std::vector<double> products(check_sets.size() + (simulator ? 2 : 1), 1);
  int launches = 0;
  for (Work work; reader.next(work); advance(state, bench.run(work, state), {&work, 1})) {
    if (!work.is_launch()) continue;
    std::vector<double> ratios;
    Cost cost;
    for (const CheckSet& checks : check_sets) {
      cost = cost_of(work, state, {context, device, {}, {checks}});
      ratios.push_back(cost.checked / cost.plain);
    }
    ratios.push_back(cost.shadow);
    if (simulator) ratios.push_back(simulated_seconds(work, state, *simulator) / cost.checked);
    print_row(work.effects.kernel->name, formatted("{:.3f}", 1000 * cost.plain), ratios);
    std::ranges::transform(products, ratios, products.begin(), std::multiplies());
    ++launches;
  }
  for (double& product : products) product = std::pow(product, 1.0 / launches);
  print_row("geometric mean", "", products);
}

}  // namespace
}  // namespace clr

int main(int count, char** values) try {
  if (count < 3) throw clr::Error("usage: benchmark-probes TRACE DEVICE [oclgrind]");
  clr::measure({values + 1, values + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}

// Experiments that tell floating-point freedom from a wrong result.

#include <cmath>
#include <cstring>

#include "replay/diagnose/investigation.hpp"
#include "trace/build_options.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Each with those that it implies.
const std::map<std::string, std::vector<std::string>> fast_math{
    {"-cl-fast-relaxed-math",
     {"-cl-finite-math-only", "-cl-mad-enable", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations"}},
    {"-cl-unsafe-math-optimizations", {"-cl-mad-enable", "-cl-no-signed-zeros"}},
    {"-cl-finite-math-only", {}},
    {"-cl-mad-enable", {}},
    {"-cl-no-signed-zeros", {}},
    {"-cl-denorms-are-zero", {}}};

constexpr std::string_view rounding_advice =
    "OpenCL permits this. If it matters, the kernel is too sensitive to rounding.";

void conclude_fast_math(Trial& trial, const Configuration& device, const Results& strict) {
  const std::vector<std::string> options = fast_math_options(trial.work());
  std::set<std::string> singles(options.begin(), options.end());
  for (const std::string& option : options) singles.insert(fast_math.at(option).begin(), fast_math.at(option).end());
  std::vector<std::string> triggers;
  std::vector<std::string> harmless;
  for (const std::string& single : singles) {
    const Results alone =
        trial.run(trial.lab.setup({device.target, {device.flags.add + " " + single, joined(options, " ")}}));
    (alone.stop || !trial.agree(strict, alone) ? triggers : harmless).push_back(single);
  }
  if (!triggers.empty())
    trial.evidence.push_back("each of these changes its results on its own: " + joined(triggers, ", "));
  if (!harmless.empty()) trial.evidence.push_back("these do not: " + joined(harmless, ", "));
  trial.conclude(Cause::fast_math,
                 formatted("Kernel {} does not survive {}, which lets the compiler change its results.",
                           trial.kernel_name(), joined(options, " ")),
                 formatted("Build this kernel without {}.", joined(options, " ")));
}

/// Whether results of one launch are as far apart as those of another, give or take a factor.
bool comparable(const Differences& nudged, const Differences& seen) {
  return std::all_of(seen.different.begin(), seen.different.end(), [&](const Difference& each) {
    return std::any_of(nudged.different.begin(), nudged.different.end(), [&](const Difference& other) {
      return other.memory->id == each.memory->id && other.values.largest_error * 8 >= each.values.largest_error &&
             other.values.different * 8 >= each.values.different;
    });
  });
}

}  // namespace

std::vector<std::string> fast_math_options(const Work& work) {
  std::set<std::string> found;
  for (const ProgramRef& unit : source_units(work.effects.kernel->program)) {
    for (const BuildOption& option : parse_build_options(unit->build->options)) {
      if (fast_math.contains(option.flag)) found.insert(option.flag);
    }
  }
  return {found.begin(), found.end()};
}

void check_fast_math(Lab& lab, const Configuration& device, const Work& work, const State& before,
                     const Results& results) {
  const std::vector<std::string> options = fast_math_options(work);
  // Fusing a multiplication and an addition is only rounding.
  if (options.empty() || options == std::vector<std::string>{"-cl-mad-enable"}) return;
  Checker unused(lab);
  const Divergence subject{
      work, before, device,
      lab.run_once(lab.setup({device.target, {device.flags.add, joined(options, " ")}}), work, before), results};
  Trial trial{lab, unused, subject, lab.compare(work, subject.expected, results)};
  if (subject.expected.stop || trial.differences.agree() || !trial.agree(results, trial.run(lab.setup(device)))) return;
  trial.evidence.push_back(formatted("from identical inputs, launch {} gives other results on {} without the options",
                                     work.effects.launch, device.label()));
  conclude_fast_math(trial, device, subject.expected);
  lab.report(std::move(trial.findings[0]));
}

void drop_fast_math(Trial& trial) {
  const std::string options = joined(fast_math_options(trial.work()), " ");
  if (options.empty() || !trial.involves_floats()) return;
  if (!trial.lab.suspect)
    return trial.doubts.push_back(formatted("{}, since the recorded device is not here to try without", options));
  if (!trial.agree_with({"", options}, "")) return trial.evidence.push_back("ruled out: " + options);
  trial.evidence.push_back(formatted("without {} the two agree", options));
  if (options == "-cl-mad-enable") {
    return trial.conclude(Cause::rounding,
                          formatted("Kernel {} magnifies the rounding of -cl-mad-enable.", trial.kernel_name()),
                          std::string(rounding_advice));
  }
  const Results strict = trial.run(trial.lab.setup({*trial.lab.suspect, {"", options}}));
  conclude_fast_math(
      trial, trial.agree(strict, trial.subject.actual) ? trial.subject.reference : Configuration{*trial.lab.suspect},
      strict);
}

void round_alike(Trial& trial) {
  if (!trial.involves_floats()) return;
  if (!trial.lab.suspect)
    return trial.doubts.push_back("rounding, since the recorded device is not here to try without contraction");
  std::string prelude = "#pragma OPENCL FP_CONTRACT OFF\n#undef mad\n#define mad(a, b, c) ((a) * (b) + (c))\n";
  std::string remedy = "contraction off";
  if (trial.mentions("native_") || trial.mentions("half_")) {
    remedy += " and exact functions for the native_ and half_ ones";
    for (const char* prefix : {"native_", "half_"}) {
      for (const char* name :
           {"cos", "sin", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "rsqrt", "sqrt"}) {
        prelude += formatted("#undef {0}{1}\n#define {0}{1} {1}\n", prefix, name);
      }
      prelude += formatted(
          "#undef {0}divide\n#define {0}divide(a, b) ((a) / (b))\n#undef {0}recip\n#define {0}recip(a) (1.0f / (a))\n",
          prefix);
    }
  }
  if (!trial.agree_with({"", "-cl-mad-enable"}, prelude))
    return trial.evidence.push_back("it still differs with " + remedy);
  trial.evidence.push_back(formatted("with {} the two agree", remedy));
  trial.conclude(
      Cause::rounding, formatted("Kernel {} magnifies rounding that OpenCL leaves to the device.", trial.kernel_name()),
      formatted("OpenCL permits this. For equal results, build with {} (#pragma OPENCL FP_CONTRACT OFF).", remedy));
}

void nudge_inputs(Trial& trial) {
  if (!trial.involves_floats()) return;
  // Built-in functions may be off by a few ULP, so a kernel whose results move as far when its inputs do is not wrong.
  constexpr uint64_t steps = 2;
  State nudged = trial.subject.before;
  bool any = false;
  for (const Access& access : trial.work().effects.accesses) {
    const ValueType* type = access.argument && !access.memory->image
                                ? trial.lab.types.pointee(trial.work().effects.kernel, *access.argument)
                                : nullptr;
    if (type == nullptr || !nudged.contains(access.memory->root)) continue;
    Bytes bytes = read_blob(trial.subject.before.at(access.memory->root), trial.lab.pool);
    for (uint64_t element = access.pointer; element + type->size <= access.where.bounds().end; element += type->size) {
      for (const Component& component : type->components) {
        uint8_t* at = &bytes[element + component.offset];
        if (component.scalar.kind != ScalarKind::floating || !std::isnormal(component.scalar.value(at)) ||
            !is_ordinary(component.scalar, component.scalar.value(at)))
          continue;
        const uint64_t moved = component.scalar.bits(at) +
                               (checksum_of({at, component.scalar.size}, element) % 2 == 0 ? steps : 0 - steps);
        std::memcpy(at, &moved, component.scalar.size);
        any = true;
      }
    }
    nudged[access.memory->root] = trial.lab.pool.store(bytes);
  }
  if (any) {
    const Results moved = trial.lab.run_once(trial.lab.setup(trial.subject.reference), trial.work(), nudged);
    if (moved.stop || !comparable(trial.lab.compare(trial.work(), trial.subject.expected, moved), trial.differences)) {
      trial.evidence.emplace_back(
          "ruled out: sensitivity to rounding, since moving its float inputs by 2 ULP changes far less");
    } else {
      trial.evidence.emplace_back(
          "on the reference, moving its float inputs by 2 ULP changes its results about as much");
      return trial.conclude(Cause::rounding,
                            formatted("Kernel {} magnifies rounding: its results are no better determined than this.",
                                      trial.kernel_name()),
                            std::string(rounding_advice));
    }
  }
  const auto is_one_step = [](const Difference& each) {
    return !each.values.largest_ulp && each.values.largest_error == 1;
  };
  const std::vector<Difference>& all = trial.differences.different;
  if (std::all_of(all.begin(), all.end(), is_one_step))
    trial.doubts.emplace_back("rounding, since integers differ by only 1 in a program that uses floats");
  if (trial.mentions("FILTER_LINEAR") ||
      std::any_of(trial.work().samplers.begin(), trial.work().samplers.end(),
                  [](const auto& each) { return each.second.filter == CL_FILTER_LINEAR; })) {
    trial.doubts.emplace_back("linear filtering, whose precision is up to the device");
  }
}

}  // namespace clr

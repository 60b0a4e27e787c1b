// Experiments that tell floating-point freedom from a wrong result.

#include <cmath>
#include <cstring>

#include "replay/diagnose/experiments.hpp"
#include "trace/build_options.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;
using Options = std::vector<std::string>;

/// Each with those that it implies.
const std::map<std::string, Options> fast_math{
    {"-cl-fast-relaxed-math",
     {"-cl-finite-math-only", "-cl-mad-enable", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations"}},
    {"-cl-unsafe-math-optimizations", {"-cl-mad-enable", "-cl-no-signed-zeros"}},
    {"-cl-finite-math-only", {}},
    {"-cl-mad-enable", {}},
    {"-cl-no-signed-zeros", {}},
    {"-cl-denorms-are-zero", {}}};

Options fast_math_options(const Work& work) {
  std::set<std::string> found;
  for (const ProgramRef& unit : source_units(work.effects.kernel->program)) {
    for (const BuildOption& option : parse_build_options(unit->build->options)) {
      if (fast_math.contains(option.flag)) found.insert(option.flag);
    }
  }
  return {found.begin(), found.end()};
}

/// Fusing a multiplication and an addition is only rounding.
bool only_fuses(const Options& options) { return options == Options{"-cl-mad-enable"}; }

/// Whether the suspect and the reference agree once both are built without some options, and with a prelude.
bool agree_without(const Investigation& investigation, const std::string& options, const std::string& prelude) {
  const auto changed = [&](const Configuration& device) {
    return investigation.run({device.target, {device.flags.add, options}}, investigation.subject.before, prelude);
  };
  return investigation.agree(changed(investigation.subject.reference), changed({*investigation.suspect()}));
}

void conclude_fast_math(Investigation& investigation, const Configuration& device, const Results& strict) {
  const Options options = fast_math_options(investigation.work());
  std::set<std::string> singles(options.begin(), options.end());
  for (const std::string& option : options) singles.insert(fast_math.at(option).begin(), fast_math.at(option).end());
  Options triggers;
  Options harmless;
  for (const std::string& single : singles) {
    const Results alone = investigation.run({device.target, {device.flags.add + " " + single, joined(options, " ")}});
    (investigation.agree(strict, alone) ? harmless : triggers).push_back(single);
  }
  if (!triggers.empty()) investigation.note(triggering_options, {.names = triggers});
  if (!harmless.empty()) investigation.note(harmless_options, {.names = harmless});
  investigation.conclude(Cause::fast_math, Conclusion::breaks_under_fast_math, {.names = options});
}

/// Whether results of one launch are as far apart as those of another, give or take a factor.
bool comparable(const Differences& nudged, const Differences& seen) {
  return std::ranges::all_of(seen.different, [&](const Difference& each) {
    return std::ranges::any_of(nudged.different, [&](const Difference& other) {
      return other.memory->id == each.memory->id && other.values.largest_error * 8 >= each.values.largest_error &&
             other.values.different * 8 >= each.values.different;
    });
  });
}

/// The state before the launch, with each ordinary float among its arguments moved by 2 ULP.
State nudged_inputs(const Investigation& investigation) {
  constexpr uint64_t steps = 2;
  ChunkPool& pool = investigation.testbed.pool;
  State nudged = investigation.subject.before;
  for (const Access& access : investigation.work().effects.accesses) {
    if (!access.argument || access.memory->image || !nudged.contains(access.memory->root)) continue;
    const ValueType* type =
        investigation.testbed.comparer.types().pointee(investigation.work().effects.kernel, *access.argument);
    if (type == nullptr) continue;
    const Bytes original = read_blob(investigation.subject.before.at(access.memory->root), pool);
    Bytes bytes = original;
    for (uint64_t element = access.pointer; element + type->size <= access.where.bounds().end; element += type->size) {
      for (const Component& component : type->components) {
        uint8_t* at = &bytes[element + component.offset];
        if (component.scalar.kind != ScalarKind::floating || !std::isnormal(component.scalar.value(at)) ||
            !is_ordinary(component.scalar, component.scalar.value(at)))
          continue;
        const uint64_t moved = component.scalar.bits(at) +
                               (checksum_of({at, component.scalar.size}, element) % 2 == 0 ? steps : 0 - steps);
        std::memcpy(at, &moved, component.scalar.size);
      }
    }
    if (bytes != original) nudged[access.memory->root] = pool.store(bytes);
  }
  return nudged;
}

}  // namespace

std::optional<Finding> check_fast_math(Testbed& testbed, KernelChecks& checks, const Configuration& device,
                                       const Work& work, const State& before, const Results& results) {
  const Options options = fast_math_options(work);
  if (options.empty() || only_fuses(options)) return std::nullopt;
  const Configuration strict{device.target, {device.flags.add, joined(options, " ")}};
  const Divergence subject{work, before, device, Bench(testbed.benches, strict).run(work, before), results};
  Investigation investigation{testbed, checks, subject, testbed.comparer.compare(work, subject.expected, results)};
  if (subject.expected.stop || investigation.differences.agree()) return std::nullopt;
  if (!investigation.agree(results, investigation.run(device))) return std::nullopt;
  investigation.note(differs_without_options, {.launch = work.effects.launch, .device = device.label()});
  conclude_fast_math(investigation, device, subject.expected);
  return std::move(investigation.findings[0]);
}

void drop_fast_math(Investigation& investigation) {
  const Options options = fast_math_options(investigation.work());
  if (options.empty() || !investigation.features().floats) return;
  if (!investigation.suspect()) return investigation.doubt(doubt_options, {.names = options});
  if (!agree_without(investigation, joined(options, " "), ""))
    return investigation.note(options_ruled_out, {.names = options});
  investigation.note(options_matter, {.names = options});
  if (only_fuses(options)) return investigation.conclude(Cause::rounding, Conclusion::magnifies_mad);
  const Configuration suspect{*investigation.suspect()};
  const Results strict = investigation.run({suspect.target, {.drop = joined(options, " ")}});
  const bool suspect_is_unmoved = investigation.agree(strict, investigation.subject.actual);
  conclude_fast_math(investigation, suspect_is_unmoved ? investigation.subject.reference : suspect, strict);
}

void round_alike(Investigation& investigation) {
  if (!investigation.features().floats) return;
  if (!investigation.suspect()) return investigation.doubt(doubt_contraction);
  std::string prelude = "#pragma OPENCL FP_CONTRACT OFF\n#undef mad\n#define mad(a, b, c) ((a) * (b) + (c))\n";
  const Particulars remedy{.exact_functions = investigation.features().approximations};
  for (const char* prefix : {"native_", "half_"}) {
    if (!remedy.exact_functions) break;
    for (const char* name : approximated_functions)
      prelude += formatted("#undef {0}{1}\n#define {0}{1} {1}\n", prefix, name);
    prelude += formatted("#undef {0}divide\n#define {0}divide(a, b) ((a) / (b))\n", prefix);
    prelude += formatted("#undef {0}recip\n#define {0}recip(a) (1.0f / (a))\n", prefix);
  }
  if (!agree_without(investigation, "-cl-mad-enable", prelude))
    return investigation.note(contraction_ruled_out, remedy);
  investigation.note(contraction_matters, remedy);
  investigation.conclude(Cause::rounding, Conclusion::magnifies_contraction, remedy);
}

/// Built-in functions may be off by a few ULP, so a kernel whose results move as far when its inputs do is not wrong.
void nudge_inputs(Investigation& investigation) {
  if (!investigation.features().floats) return;
  const Divergence& subject = investigation.subject;
  if (const State nudged = nudged_inputs(investigation); nudged != subject.before) {
    const Results moved = investigation.run(subject.reference, nudged);
    const bool is_sensitive =
        !moved.stop && comparable(investigation.compare(subject.expected, moved), investigation.differences);
    investigation.note(is_sensitive ? nudge_matters : nudge_ruled_out);
    if (is_sensitive) return investigation.conclude(Cause::rounding, Conclusion::ill_conditioned);
  }
  const auto is_one_step = [](const auto& each) { return !each.values.largest_ulp && each.values.largest_error == 1; };
  if (std::ranges::all_of(investigation.differences.different, is_one_step)) investigation.doubt(doubt_off_by_one);
  const auto is_linear = [](const auto& each) { return each.second.filter == CL_FILTER_LINEAR; };
  if (investigation.features().linear_filter || std::ranges::any_of(investigation.work().samplers, is_linear))
    investigation.doubt(doubt_filtering);
}

}  // namespace clr

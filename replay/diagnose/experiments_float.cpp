// Experiments on fast-math options, and on how well a kernel's inputs determine its results.

#include <cmath>
#include <cstring>

#include "replay/diagnose/statements.hpp"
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

/// Fusing a multiplication and an addition is only rounding.
bool only_fuses(const Options& options) { return options == Options{"-cl-mad-enable"}; }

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
  const Divergence& subject = investigation.subject;
  const Configuration without{device.target, {device.flags.add, joined(options, " ")}};
  const Divergence from_strict{subject.work,
                               subject.before,
                               without,
                               strict,
                               investigation.run(device),
                               subject.whole,
                               subject.groups,
                               investigation.runs_whole(device.target)};
  if (investigation.unordered.empty() && !strict.stop && !from_strict.actual.stop)
    name_statement(investigation.testbed, investigation.features(), from_strict, device, {}, investigation.findings[0]);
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

Options fast_math_options(const Work& work) {
  std::set<std::string> found;
  for (const ProgramRef& unit : source_units(work.effects.kernel->program)) {
    for (const BuildOption& option : parse_build_options(unit->build->options)) {
      if (fast_math.contains(option.flag)) found.insert(option.flag);
    }
  }
  return {found.begin(), found.end()};
}

std::optional<Finding> check_fast_math(Testbed& testbed, KernelChecks& checks, const Configuration& device,
                                       const Work& work, const State& before, const Results& results) {
  const Options options = fast_math_options(work);
  if (options.empty() || only_fuses(options) || !checks.features(work).floats) return std::nullopt;
  const Results strict = testbed.run({device.target, {device.flags.add, joined(options, " ")}}, work, before);
  if (strict.stop) return std::nullopt;
  Investigation investigation{
      testbed, checks, {work, before, device, strict, results}, testbed.comparer.compare(work, strict, results)};
  if (investigation.differences.agree() || !investigation.agree(results, investigation.run(device)))
    return std::nullopt;
  // Another build may as well give another order.
  if (checks.features(work).atomics) compare_unordered(investigation);
  if (!investigation.is_over()) reorder_work_items(investigation);
  if (investigation.is_over() || !investigation.doubts.empty()) return std::nullopt;
  investigation.note(differs_without_options, {.launch = work.effects.launch, .device = device.label()});
  conclude_fast_math(investigation, device, investigation.subject.expected);
  return std::move(investigation.findings[0]);
}

void drop_fast_math(Investigation& investigation) {
  const Options options = fast_math_options(investigation.work());
  if (options.empty() || only_fuses(options) || !investigation.features().floats) return;
  if (!investigation.suspect()) return investigation.doubt(doubt_options, {.names = options});
  const Configuration suspect{*investigation.suspect()};
  const auto strict_on = [&](const Configuration& device) {
    return investigation.run({device.target, {device.flags.add, joined(options, " ")}});
  };
  const Results strict = strict_on(suspect);
  if (!investigation.agree(strict_on(investigation.subject.reference), strict))
    return investigation.note(options_ruled_out, {.names = options});
  investigation.note(options_matter, {.names = options});
  const bool suspect_is_unmoved = investigation.agree(strict, investigation.subject.actual);
  conclude_fast_math(investigation, suspect_is_unmoved ? investigation.subject.reference : suspect, strict);
}

/// A kernel whose results move as far when its inputs do is not wrong by any measure that its author could rely on.
void nudge_inputs(Investigation& investigation) {
  constexpr uint64_t most_bytes_beside_latitude = 64U << 20;
  if (!investigation.features().floats) return;
  const Divergence& subject = investigation.subject;
  uint64_t bytes = 0;
  for (const auto& [id, use] : roots_of({&subject.work, 1})) bytes += use.root->size;
  const bool is_worth_it =
      investigation.reordered.empty() && (!investigation.has_taken_latitude || bytes <= most_bytes_beside_latitude);
  if (const State nudged = is_worth_it ? nudged_inputs(investigation) : subject.before; nudged != subject.before) {
    const Results moved = investigation.testbed.run(subject.reference, subject.work, nudged);
    const bool is_sensitive =
        !moved.stop && is_as_large(investigation.compare(subject.expected, moved), investigation.differences);
    investigation.note(is_sensitive ? nudge_matters : nudge_ruled_out);
    if (is_sensitive) return investigation.conclude(Cause::rounding, Conclusion::ill_conditioned);
  }
  const auto is_linear = [](const auto& each) { return each.second.filter == CL_FILTER_LINEAR; };
  if (investigation.features().linear_filter || std::ranges::any_of(investigation.work().samplers, is_linear))
    investigation.doubt(doubt_filtering);
}

}  // namespace clr

#include "replay/diagnose/statements.hpp"

#include "replay/diagnose/nan_birth.hpp"
#include "trace/descriptions.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

struct OneSidedNan {
  WrongValues::Value first;
  bool is_suspects = false;
  uint64_t count = 0;
};

std::optional<OneSidedNan> one_sided_nan(const Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  const auto is_unbounded = [](const Difference& each) { return std::isinf(each.values.largest_error); };
  if (subject.actual.stop || std::ranges::none_of(investigation.differences.different, is_unbounded))
    return std::nullopt;
  Testbed& testbed = investigation.testbed;
  const WrongValues wrong(testbed, subject.work, subject.expected, subject.actual);
  std::map<std::pair<const Results*, Id>, BlobCursor> cursors;
  const auto is_nan = [&](const Results& results, const WrongValues::Value& value) {
    std::array<uint8_t, 8> bytes{};
    cursors.try_emplace({&results, value.root}, results.after.at(value.root), testbed.pool)
        .first->second.read(value.offset, {bytes.data(), value.scalar.size});
    return std::isnan(value.scalar.value(bytes.data()));
  };
  std::optional<OneSidedNan> found;
  for (const WrongValues::Value& value : wrong.all()) {
    const bool is_suspects = std::isinf(value.error) && is_nan(subject.actual, value);
    if (!std::isinf(value.error) || is_suspects == is_nan(subject.expected, value)) continue;
    if (!found) found = {value, is_suspects};
    found->count += is_suspects == found->is_suspects ? 1 : 0;
  }
  return found;
}

const char* permitted_difference(const Finding& finding) {
  if (finding.cause == Cause::order) return "the order in which atomics take effect";
  if (finding.conclusion != Conclusion::magnifies_contraction) return "the last places of a result, or a denormal";
  return finding.about.exact_functions ? "contraction, or the accuracy of a native_ function"
                                       : "contraction, which fuses a product and a sum into one operation";
}

void blame_nan(Investigation& investigation, const OneSidedNan& nan, Finding& finding) {
  const Divergence& subject = investigation.subject;
  Testbed& testbed = investigation.testbed;
  const std::string side = nan.is_suspects ? device_label(testbed.devices.suspected) : subject.reference.label();
  finding.add(nan_on_one_side, {.number = nan.count, .device = side});
  finding.add(nan_follows_latitude, {.quote = permitted_difference(finding)});
  finding.cause = Cause::nan;
  finding.conclusion = Conclusion::makes_nan_on_one_side;
  finding.about.device = side;
  if ((nan.is_suspects && !investigation.suspect()) || !investigation.unordered.empty()) return;
  const Scene scene{testbed, subject.launch(), subject.before, investigation.features()};
  try {
    attach(find_birth(scene, nan.is_suspects ? Configuration{*investigation.suspect()} : subject.reference,
                      nan.is_suspects ? subject.actual : subject.expected, nan.first.root,
                      {nan.first.offset, nan.first.scalar})
               .stepping,
           finding);
  } catch (const OutOfTime&) {
    finding.add(no_statement, {.quote = "the time ran out"});
  }
}

}  // namespace

bool has_nan_on_one_side(const Investigation& investigation) { return one_sided_nan(investigation).has_value(); }

void name_statement(Testbed& testbed, const KernelFeatures& features, const Divergence& divergence,
                    const Configuration& suspect, PartingOptions options, Finding& finding) {
  options.seconds_for_cures = is_harmless(finding.cause) ? 0 : options.seconds_for_cures;
  try {
    testbed.doing("finding the statement", divergence.work.step.number);
    attach(find_parting(testbed, features, divergence, suspect, options), finding);
  } catch (const OutOfTime&) {
    finding.add(no_statement, {.quote = "the time ran out"});
  }
}

void name_statement(Investigation& investigation) {
  Finding& finding = investigation.findings[0];
  const Divergence& subject = investigation.subject;
  if (const auto nan = is_harmless(finding.cause) ? one_sided_nan(investigation) : std::nullopt)
    return blame_nan(investigation, *nan, finding);
  const bool wants_one = finding.conclusion == Conclusion::miscompiled ||
                         (finding.cause == Cause::rounding && !finding.fault && !investigation.is_repeat);
  if (!wants_one || subject.actual.stop || !investigation.suspect() || !investigation.unordered.empty()) return;
  const Configuration suspect{*investigation.suspect()};
  const PartingOptions options{.value = investigation.features().floats ? investigation.unexplained : std::nullopt};
  if (!finding.blames_reference)
    return name_statement(investigation.testbed, investigation.features(), subject, suspect, options, finding);
  if (subject.needs_whole) return;
  const Divergence turned{subject.work,     subject.before, suspect,       subject.actual,
                          subject.expected, subject.whole,  subject.groups};
  name_statement(investigation.testbed, investigation.features(), turned, subject.reference, options, finding);
}

}  // namespace clr

// Experiments that tell the latitude which OpenCL gives a device from a result that it fixes.

#include "replay/diagnose/latitude_trials.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

/// What building both sides alike takes away.
constexpr uint32_t pinnable = clr_fused | clr_unbounded | clr_rounded;

std::string pinning_prelude(const KernelFeatures& features) {
  std::string prelude(no_contraction_prelude);
  if (!features.approximations) return prelude;
  for (const char* name : approximated_functions)
    prelude += formatted("#undef native_{0}\n#define native_{0} {0}\n", name);
  return prelude +
         "#undef native_divide\n#define native_divide(a, b) ((a) / (b))\n"
         "#undef native_recip\n#define native_recip(a) (1.0f / (a))\n";
}

const std::pair<Results, Results>& pinned_results(Investigation& investigation) {
  if (investigation.pinned) return *investigation.pinned;
  const Configuration& reference = investigation.subject.reference;
  // A literal such as 0.1 is a double only on a device that has those.
  const bool has_other_literals = has_extension(reference.target.device, "cl_khr_fp64") !=
                                  has_extension(investigation.suspect()->device, "cl_khr_fp64");
  const auto pinned_on = [&](const Configuration& device) {
    const FlagChange flags{device.flags.add + (has_other_literals ? " -cl-single-precision-constant" : ""),
                           joined(fast_math_options(investigation.work()), " ")};
    return investigation.run({device.target, flags}, pinning_prelude(investigation.features()));
  };
  return investigation.pinned.emplace(pinned_on(reference), pinned_on({*investigation.suspect()}));
}

bool may_flush(const Investigation& investigation) {
  return !keeps_denormals(investigation.testbed.devices.suspected) ||
         !keeps_denormals(investigation.subject.reference.target.device) ||
         std::ranges::count(fast_math_options(investigation.work()), "-cl-denorms-are-zero") > 0;
}

/// Returns false if it does not explain the values.
bool conclude_rounding(Investigation& investigation, LatitudeTrials& trials, WrongValues& wrong, uint32_t kinds,
                       Conclusion conclusion, Particulars about = {}) {
  if (!trials.move(wrong, kinds).explains) return false;
  investigation.note(latitude_matters, {.device = trials.device().label()});
  const FaultKind kind = (kinds & clr_flushed) != 0 ? FaultKind::flushed_denormal : FaultKind::inexact_result;
  investigation.conclude(Cause::rounding, conclusion, std::move(about), trials.culprit(wrong, kinds, kind));
  return true;
}

/// For results that OpenCL leaves open altogether. Returns whether it has concluded.
bool try_open_results(Investigation& investigation, LatitudeTrials& trials, WrongValues& wrong, uint32_t permitted) {
  if (trials.move(wrong, clr_undefined | clr_overflowing).reached == 0) return false;
  if (trials.move(wrong, clr_undefined).reached > 0) {
    const std::optional<Fault> place = trials.culprit(wrong, clr_undefined, FaultKind::undefined_result);
    trials.move(wrong, clr_undefined);
    if (wrong.are_explained() || trials.move_further(wrong, permitted).explains) {
      investigation.note(undefined_matters, {.device = trials.device().label()});
      investigation.conclude(Cause::undefined, Conclusion::kernel_fault, {}, place);
      return true;
    }
    investigation.doubt(doubt_unfollowed,
                        {.number = place->incidents[0].place.line, .quote = "a result that is undefined"});
  }
  if (trials.move(wrong, clr_overflowing).reached > 0) {
    const std::optional<Fault> place = trials.culprit(wrong, clr_overflowing, FaultKind::signed_overflow);
    investigation.doubt(doubt_overflow, {.number = place->incidents[0].place.line});
  }
  return false;
}

}  // namespace

void round_alike(Investigation& investigation) {
  if (!investigation.features().floats || !investigation.suspect()) return;
  const Particulars remedy{.exact_functions = investigation.features().approximations};
  const auto& [expected, actual] = pinned_results(investigation);
  if (!investigation.agree(expected, actual)) return investigation.note(contraction_ruled_out, remedy);
  investigation.note(contraction_matters, remedy);
  // Any change to a source can also make a miscompile go away, so rounding has to be able to move the values that far.
  if (LatitudeTrials trials(investigation); !investigation.is_repeat && trials.obstacle().empty()) {
    const Divergence& subject = investigation.subject;
    WrongValues wrong(investigation.testbed, subject.work, subject.expected, subject.actual);
    for (const uint32_t kinds : {uint32_t{clr_unbounded}, uint32_t{clr_fused}, pinnable | clr_inexact}) {
      if (conclude_rounding(investigation, trials, wrong, kinds, Conclusion::magnifies_contraction, remedy)) return;
    }
    if (!remedy.exact_functions && trials.obstacle().empty() && !trials.last().is_as_large && !wrong.are_in_range())
      return investigation.note(contraction_too_small);
  }
  investigation.conclude(Cause::rounding, Conclusion::magnifies_contraction, remedy);
}

void take_latitude(Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  const bool has_floats = investigation.features().floats;
  bool is_pinned = has_floats && investigation.suspect();
  if (is_pinned) {
    const auto& [expected, actual] = pinned_results(investigation);
    is_pinned = !expected.stop && !actual.stop && !investigation.agree(expected, actual);
  }
  WrongValues wrong(investigation.testbed, subject.work, is_pinned ? investigation.pinned->first : subject.expected,
                    is_pinned ? investigation.pinned->second : subject.actual);
  const uint32_t inexact = clr_inexact | (is_pinned ? 0 : pinnable);
  const uint32_t permitted = inexact | (may_flush(investigation) ? clr_flushed : 0);

  LatitudeTrials trials(investigation);
  if (trials.move(wrong, permitted).explains) {
    for (const uint32_t kinds : {inexact, permitted & clr_flushed, permitted}) {
      if (conclude_rounding(investigation, trials, wrong, kinds, Conclusion::magnifies_latitude)) return;
    }
  }
  const bool is_sensitive = trials.last().is_as_large || (trials.last().reached > 0 && wrong.are_in_range());
  investigation.unexplained = wrong.worst();
  if (try_open_results(investigation, trials, wrong, permitted)) return;
  if (!trials.obstacle().empty()) {
    if (has_floats) investigation.doubt(doubt_latitude_untried, {.quote = trials.obstacle()});
    return;
  }
  investigation.has_taken_latitude = true;
  if (is_sensitive) investigation.doubt(doubt_latitude);
  if (const std::optional<Fault> open = trials.unfollowed())
    investigation.doubt(doubt_unfollowed,
                        {.number = open->incidents.empty() ? 0 : open->incidents[0].place.line, .quote = open->detail});
  if (investigation.doubts.empty()) investigation.note(latitude_ruled_out);
}

}  // namespace clr

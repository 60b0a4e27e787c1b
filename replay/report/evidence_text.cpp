#include "replay/report/evidence_text.hpp"

#include "replay/report/fault_text.hpp"
#include "replay/report/step_report.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

const char* pattern_of(Evidence::Kind kind) {
  using enum Evidence::Kind;
  switch (kind) {
    case differs: return "from identical inputs, launch {launch} gives other results on the suspect than on {device}";
    case stops: return "from identical inputs, launch {launch} runs on {device}, and on the suspect {quote}";
    case stops_on_suspect: return "on the suspect, {quote}";
    case stop_reason: return "{quote}";
    case transfer_differs: return "from identical inputs, it leaves other bytes";
    case values_close:
      return "from identical inputs, {number} of {total} values in {memory} differ from {device}: at most {sample}";
    case devices_happen_to_agree:
      return "the suspect and the reference happen to agree on this launch, which another device need not";
    case no_reference_runs_it:
      return "it does not run on any reference either, so what follows it was examined without its results";
    case run_alone: return "work-item {number} was run alone, so that no race or order of atomics could play a part";
    case repeats_alike: return "alone, it shows again in {number} of {total} runs, always alike";
    case repeats_varying: return "alone, it shows again in {number} of {total} runs, with varying results";
    case not_repeated: return "it could not be repeated, since the recorded device is not here";
    case shows_in_slice: return "it shows in work-group {quote} alone, which is all that the steps below had to run";
    case shows_earlier:
      return "by bisection, launch {launch} is the first that differs; the values and the evidence are those of launch "
             "{number}";
    case twin_differed_once:
      return "two runs of launch {launch} on the suspect, from identical inputs, differed once and not again";
    case aliasing_matters:
      return "optimised, Oclgrind's results change too, unless it is told that pointers of any type may alias";
    case reordering_matters: return "on {device} too, the same values change when the work-items run in another order";
    case reordering_ruled_out: return "ruled out: the order of its atomics, since {number} other orders change nothing";
    case readback_follows_atomics:
      return "what {command} returns differs from run to run, and is computed from this kernel, which uses the order "
             "of its atomics";
    case macros_matter:
      return "given the source as the suspect's preprocessor leaves it, the reference agrees with the suspect";
    case macros_ruled_out: return "ruled out: code that depends on a compiler's own macros";
    case latitude_matters:
      return "on {device}, the same values change about as much when such results move within what OpenCL allows";
    case latitude_ruled_out:
      return "ruled out: all that OpenCL leaves undefined, to the implementation or within some ULP; what differs is "
             "fixed";
    case undefined_matters: return "on {device}, the same values change with the result that this gives";
    case contraction_too_small:
      return "but rounding cannot move the values that far, so the changed source only hides it";
    case no_statement: return "no statement could be named: {quote}";
    case nan_on_one_side: return "{device} has a NaN in {number} of the values where the other has a number";
    case nan_follows_latitude: return "the difference that leads there is permitted: {quote}";
    case nan_reaches_host: return "{command} returns {quote}";
    case nan_first_stored: return "before launch {launch}, {memory} holds none that a kernel has made";
    case outvoted: return "giving a third result, and outvoted: {device}";
    case source_changed:
      return "when the host first learnt that the write to {memory} was complete, its source no longer held what it "
             "had when it was enqueued";
    case doubt_order: return "not ruled out: the order of its atomics, which changes some of the same values";
    case doubt_macros:
      return "not ruled out: its source tests a compiler's own macros, so the devices may run other code";
    case doubt_latitude: return "not ruled out: rounding, since what OpenCL allows changes its results about as much";
    case doubt_latitude_untried: return "not ruled out: rounding, since what OpenCL allows could not be tried: {quote}";
    case doubt_unfollowed: return "not ruled out: {quote}{at_line}, which is up to the device";
    case doubt_restrict: return "not ruled out: {memory} is restrict, and another argument has the same memory";
    case doubt_whole_only:
      return "not ruled out: the other work-groups, since the suspect is right on those alone that the reference could "
             "run";
    case doubt_runtime: return "not ruled out: a runtime that does not keep its commands in order";
    case simulator_report: return "Oclgrind, on launch {launch} alone: {quote}";
    case zero_divisor:
      return "Oclgrind, on launch {launch} alone: a divisor is zero, and the output changes with what that division "
             "gives";
    case groups_chosen: return "the launch leaves the work-group size to the driver; the check used groups of up to 64";
    case simulator_clean: return "ruled out by Oclgrind: races, divergent barriers, bounds, uninitialised values";
    case probes_clean:
      return "ruled out by the kernel's own checks on {device}, on the whole launch: races, divergent barriers, "
             "bounds, uninitialised values, undefined arithmetic";
    case division_not_checked: return "not checked: integer division by zero, whose result is unspecified";
    case guards_not_tried: return "guard zones could not be tried: {quote}";
    case guards_clean: return "ruled out by guard zones: reads and writes beside its buffers";
    case guard_written: return "it changed the guard zone around one of its buffers";
    case guard_read: return "its results change with what the guard zones around its buffers hold";
    case overflow_matters:
      return "optimised, Oclgrind's results change too, unless it is told that signed integers wrap";
    case equal_when_sorted: return "sorted, the two results are equal";
    case group_size_ruled_out: return "ruled out: the work-group size, which the launch leaves to the driver";
    case group_size_matters: return "on the reference too, its results change with the work-group size";
    case options_ruled_out: return "ruled out: {options}";
    case options_matter: return "without {options} the two agree";
    case differs_without_options:
      return "from identical inputs, launch {launch} gives other results on {device} without the options";
    case triggering_options: return "each of these changes its results on its own: {option_list}";
    case harmless_options: return "these do not: {option_list}";
    case contraction_ruled_out: return "it still differs with {remedy}";
    case contraction_matters: return "with {remedy} the two agree";
    case nudge_ruled_out:
      return "ruled out: sensitivity to rounding, since moving its float inputs by 2 ULP changes far less";
    case nudge_matters: return "on the reference, moving its float inputs by 2 ULP changes its results about as much";
    case cured_unoptimised: return "unoptimised, the suspect agrees with the reference";
    case not_cured_unoptimised: return "turning the optimiser off does not cure it";
    case needs_options: return "of the recorded build options, it takes {options} to show, and no others";
    case needs_no_options: return "it also shows without the recorded build options {options}";
    case siding_with_reference: return "agreeing with the reference: {names}";
    case siding_with_suspect: return "agreeing with the suspect: {names}";
    case build_stops: return "at the build (command {number}), {quote}";
    case driver_log: return "the driver said: {quote}";
    case builds_elsewhere: return "it builds on {device}";
    case builds_unoptimised: return "it builds unoptimised";
    case fails_unoptimised: return "it does not build unoptimised either";
    case waiting_cures:
      return "as recorded it goes wrong in {number} of {total} replays on the suspect, and in none of {total} that "
             "wait for each command";
    case waiting_does_not_cure: return "waiting for each command before the next does not cure it";
    case waiting_needed_until: return "waiting after each command up to {number} is enough";
    case ordering_ruled_out: return "ruled out: memory that the program uses with nothing to order the uses";
    case replay_is_right:
      return "in the replay no launch goes wrong, so the fault depends on timing or on the application's environment";
    case printed_by_reference: return "only {device} prints: {quote}";
    case printed_by_suspect: return "only the suspect prints: {quote}";
    case recording_is_expected: return "expected is the recording, and actual the replay";
    case readback_differs: return "what {command} returned differs from {device}";
    case readback_depends_on_kernel: return "what {command} returned differs from {device}, and depends on this kernel";
    case only_readbacks: return "the recorded device is not here, so only its read-backs narrow it down";
    case fill_matters: return "what launch {launch} writes changes when fresh memory holds zeros, NaN or noise";
    case reaches_host: return "that reaches the host in {command}";
    case partly_written: return "not wholly written before it: {names}";
    case bare_store:
      return "at command {number} it had stored to the CL_MEM_USE_HOST_PTR memory without mapping it, and {command} "
             "then uses it";
    case device_keeps_copy: return "a device that keeps its own copy never sees such a store";
    case unordered_in_queue:
      return "they use the same memory in an out-of-order queue, with no event or barrier between them";
    case unordered_across_queues:
      return "they use the same memory from different queues, with no event or wait between them";
    case order_matters: return "run one after the other in each order, they give different results in {memory}";
    case write_may_be_pending:
      return "a blocking write only frees the host's memory: it need not be complete when it returns";
    case mapped_for_reading: return "command {number} mapped it for reading, and nothing had unmapped it";
    case mapped_for_writing: return "command {number} mapped it for writing, and nothing had unmapped it";
    case map_may_be_stale: return "that works where host and device share memory, and gives stale data elsewhere";
    case doubt_omission: return "not ruled out: a fault in the kernel, since {omission}";
    case doubt_overflow: return "not ruled out: a signed integer overflows at line {number}, which is undefined";
    case doubt_earlier_state:
      return "not ruled out: something earlier in the run, since the launch is right on its own";
    case doubt_varies: return "not ruled out: its results vary from run to run";
    case doubt_atomics: return "not ruled out: its program uses atomics, whose order is up to the device";
    case doubt_group_size: return "not ruled out: the work-group size, which the launch leaves to the driver";
    case doubt_options: return "not ruled out: {options}, since the recorded device is not here to try without";
    case doubt_filtering: return "not ruled out: linear filtering, whose precision is up to the device";
    case doubt_third_result:
      return "not ruled out: freedom that OpenCL leaves to the device, since {device} gives a third result";
    case doubt_reference:
      return "not ruled out: a fault in the reference, since no third implementation settles which is right";
    case doubt_out_of_time: return "not ruled out: anything else, since the time ran out while {quote}";
  }
  return "";
}

}  // namespace

std::string omission_text(const Omission& omission) {
  using enum Omission::Kind;
  switch (omission.kind) {
    case no_source: return "the trace does not hold its source";
    case replay_stops: return "the replay stops before it, at " + omission.detail;
    case not_parsed: return "its source cannot be read: " + omission.detail;
    case not_rewritable:
      return formatted("the checks cannot follow {}{}", omission.detail,
                       omission.line != 0 ? formatted(", at line {}", omission.line) : "");
    case too_many_items: return "it has 2^28 work-items or more, which the check for races cannot tell apart";
    case probes_failed: return "with the checks in it, " + omission.detail;
    case probes_change_results:
      return "with the checks in it, it computes other results than without; \"clreplay diagnose\" looks for the cause";
    case plain_launch_stops: return "it runs with the checks in it, but without them " + omission.detail;
    case unconfirmed:
      return formatted(
          "on {} the checks report a fault at line {} that no other build shows, so they may be miscompiled",
          omission.detail, omission.line);
    case unnamed_race:
      return formatted("an access at line {} has clashed with another that could not be found", omission.line);
    case history_too_long: return "it orders memory through atomics, with too many accesses to follow";
    case unfollowed_barriers:
      return "its work-items disagree on a branch before a barrier, and the barriers after that could not be followed";
    case results_vary: return "its results vary from run to run, so it cannot be told what unspecified values change";
    case cut_short_by_suppressions: return "too many of its lines have suppressed faults; suppress the whole kernel";
    case shared_memory: return "Oclgrind has no shared virtual memory or pipes";
    case too_large: return "its memory is too large to simulate";
    case too_large_for_races: return "its memory is too large to watch for races";
    case sampled: return "it is too large to simulate whole, so only its first and last work-groups were checked";
    case cut_short: return "Oclgrind stopped reporting before the launch ended";
    case local_memory_with_images:
      return "Oclgrind cannot follow uninitialised local memory in a kernel that reads images";
    case unknown_report: return formatted("Oclgrind reports \"{}\" at line {}", omission.detail, omission.line);
    case simulator_failed: return "Oclgrind could not run it: " + omission.detail;
  }
  return "";
}

std::string with_particulars(std::string_view pattern, const Particulars& about, std::string_view kernel) {
  using fmt::arg;
  const Sample& sample = about.sample;
  const char* remedy =
      about.exact_functions ? "contraction off and exact functions for the native_ ones" : "contraction off";
  const auto filled = [&](const auto&... values) { return formatted_from(pattern, fmt::make_format_args(values...)); };
  return filled(arg("kernel", kernel), arg("launch", about.launch), arg("number", about.number),
                arg("total", about.total), arg("device", about.device), arg("command", about.command),
                arg("earlier_command", about.earlier_command), arg("memory", about.memory), arg("quote", about.quote),
                arg("names", joined(about.names, "; ")), arg("options", joined(about.names, " ")),
                arg("option_list", joined(about.names, ", ")), arg("remedy", remedy),
                arg("at_line", about.number != 0 ? formatted(", at line {}", about.number) : ""),
                arg("omission", omission_text(about.omission)),
                arg("sample", formatted("{} against {}, at {}", sample.actual, sample.expected, sample.place)));
}

std::vector<std::string> evidence_of(const Finding& finding) {
  std::vector<std::string> lines = finding.fault ? probe_evidence(*finding.fault) : std::vector<std::string>();
  for (const Evidence& each : finding.evidence) lines.push_back(with_particulars(pattern_of(each.kind), each.about));
  if (finding.stepping) std::ranges::copy(turning_notes(*finding.stepping), std::back_inserter(lines));
  return lines;
}

}  // namespace clr

// What a diagnosis has seen and concluded, as data. report/finding_text.cpp has the words for each kind.
#pragma once

#include "replay/checks/examination.hpp"
#include "replay/compare/readback.hpp"

namespace clr {

/// What a conclusion or a piece of evidence is about. Each kind fills in the few that it needs.
struct Particulars {
  uint64_t launch = 0;
  uint64_t number = 0;  ///< A count, or the number of a command, a line or a work-item.
  uint64_t total = 0;
  std::string device;
  std::string command;  ///< As describe() gives it.
  std::string earlier_command;
  std::string memory;
  std::vector<std::string> names;  ///< Of options, devices or arguments.
  std::string quote;               ///< What a driver or Oclgrind said, how a worker ended, or what was under way.
  std::optional<StopKind> stop;
  Omission omission;
  Sample sample;
  bool exact_functions = false;  ///< They stood in for the native_ ones.
};

struct Evidence {
  enum class Kind : uint8_t {
    // How it shows.
    differs,
    stops,
    stops_on_suspect,
    stop_reason,
    transfer_differs,
    values_close,
    devices_happen_to_agree,
    no_reference_runs_it,
    run_alone,
    repeats_alike,
    repeats_varying,
    not_repeated,
    shows_in_slice,
    shows_earlier,
    twin_differed_once,
    // The kernel's own faults.
    simulator_report,
    zero_divisor,
    groups_chosen,
    simulator_clean,
    probes_clean,
    division_not_checked,
    guards_not_tried,
    guards_clean,
    guard_written,
    guard_read,
    overflow_matters,
    aliasing_matters,
    // What OpenCL permits.
    equal_when_sorted,
    reordering_matters,
    reordering_ruled_out,
    readback_follows_atomics,
    macros_matter,
    macros_ruled_out,
    latitude_matters,
    latitude_ruled_out,
    undefined_matters,
    contraction_too_small,
    group_size_ruled_out,
    group_size_matters,
    options_ruled_out,
    options_matter,
    differs_without_options,
    triggering_options,
    harmless_options,
    contraction_ruled_out,
    contraction_matters,
    nudge_ruled_out,
    nudge_matters,
    // The driver.
    cured_unoptimised,
    not_cured_unoptimised,
    needs_options,
    needs_no_options,
    siding_with_reference,
    siding_with_suspect,
    outvoted,
    build_stops,
    driver_log,
    builds_elsewhere,
    builds_unoptimised,
    fails_unoptimised,
    waiting_cures,
    waiting_does_not_cure,
    waiting_needed_until,
    ordering_ruled_out,
    replay_is_right,
    recording_is_expected,
    readback_differs,
    readback_depends_on_kernel,
    only_readbacks,
    printed_by_reference,
    printed_by_suspect,
    // The statement.
    no_statement,
    // A value that is not finite.
    nan_on_one_side,
    nan_follows_latitude,
    nan_reaches_host,
    nan_first_stored,
    // The host program.
    fill_matters,
    reaches_host,
    partly_written,
    bare_store,
    device_keeps_copy,
    unordered_in_queue,
    unordered_across_queues,
    order_matters,
    write_may_be_pending,
    mapped_for_reading,
    mapped_for_writing,
    map_may_be_stale,
    source_changed,
    // Doubts: what keeps a verdict by elimination from being safe.
    doubt_omission,
    doubt_overflow,
    doubt_earlier_state,
    doubt_varies,
    doubt_atomics,
    doubt_order,
    doubt_macros,
    doubt_latitude,
    doubt_latitude_untried,
    doubt_unfollowed,
    doubt_restrict,
    doubt_whole_only,
    doubt_group_size,
    doubt_options,
    doubt_filtering,
    doubt_third_result,
    doubt_reference,
    doubt_runtime,
    doubt_out_of_time,
  };

  Kind kind = Kind::differs;
  Particulars about;
};

enum class Conclusion : uint8_t {
  kernel_fault,  ///< The finding's `fault` says which.
  writes_beside_buffer,
  reads_beside_buffer,
  probable_overflow,
  depends_on_group_size,
  reads_fresh_memory,
  bare_store,
  unordered_commands,
  use_while_mapped,
  breaks_under_fast_math,
  reordered_by_atomics,
  rounds_within_tolerance,
  follows_atomics,
  depends_on_macros,
  breaks_aliasing,
  changed_source,
  flickers,
  magnifies_latitude,
  magnifies_contraction,
  ill_conditioned,
  makes_nan,
  makes_nan_on_one_side,
  miscompiled,
  build_breaks_compiler,
  build_refused,
  runtime_reorders,
  waiting_matters,
  unresolved,
  runs_nowhere,
  transfer_differs,
  replay_stops,
  recording_differs,
  prints_other_text,
  recording_wrong_by_command,
  recording_wrong_in_launches,
};

}  // namespace clr

#pragma once

// The programs of tests/programs that are recorded and replayed, and what to expect of each.

#include "tests/support/harness.hpp"

namespace clr::test {

struct Behaviour {
  std::string name;
  std::string warning;  ///< Part of the one warning that its replay gives.
  std::string recorded_on = "pocl";
  int unverified = 0;
};

inline const std::vector<Behaviour> behaviours{{"write_launch_read"},
                                               {"large_transfers"},
                                               {"copy_and_fill"},
                                               {"sub_buffers"},
                                               {"parent_regained_through_sub_buffer"},
                                               {"reused_handles"},
                                               {"rectangles"},
                                               {"interleaved_rectangle_reads"},
                                               {"maps"},
                                               {"non_blocking_map"},
                                               {"pinned_staging"},
                                               {"host_pointer_used_properly"},
                                               {"host_pointer_stored_to_bare", "not portable"},
                                               {"huge_host_pointer_stored_to_bare", "not portable"},
                                               {"host_pointer_stored_to_in_tiles", "not portable"},
                                               {"launch_while_mapped", "not portable"},
                                               {"migration"},
                                               {"failed_calls"},
                                               {"read_seen_by_polling"},
                                               {"read_seen_through_another_queue"},
                                               {"read_seen_in_callback"},
                                               {"calls_inside_callback"},
                                               {"write_filled_late"},
                                               {"write_from_pending_read"},
                                               {"staging_reused", "overwritten", "pocl", 1},
                                               {"unmap_behind_user_event"},
                                               {"payload_long_after_command"},
                                               {"blocked_until_another_thread_sets_event"},
                                               {"user_event_never_set"},
                                               {"out_of_order_queue"},
                                               {"deprecated_calls"},
                                               {"threads_on_one_queue"},
                                               {"threads_racing_on_one_buffer"},
                                               {"two_contexts"},
                                               {"sub_devices", "several devices"},
                                               {"native_kernel"},
                                               {"event_reference_count"},
                                               {"image_with_sampler"},
                                               {"image_types"},
                                               {"image_on_buffer"},
                                               {"image_fill_copy_and_map"},
                                               {"coarse_svm"},
                                               {"fine_grained_svm"},
                                               {"fine_grained_svm_filled_late"},
                                               {"pointers_stored_in_svm", "relocated"},
                                               {"buffer_on_svm"},
                                               {"source_in_pieces"},
                                               {"compile_and_link"},
                                               {"own_binary"},
                                               {"build_that_fails_first", "undeclared_name"},
                                               {"all_kernels_and_a_clone"},
                                               {"argument_kinds"},
                                               {"numbers_from_one_thread_after_another"},
                                               {"numbers_for_kernels_made_anew"},
                                               {"command_buffer", "plain commands"},
                                               {"calls_after_exit_handlers"},
                                               {"forks"},
                                               {"large_fine_grained_svm"},
                                               {"huge_fine_grained_svm"},
                                               {"buffer_read_into_svm"},
                                               {"read_into_mapping_that_goes_away", "overwritten", "pocl", 1},
                                               {"kernel_overwrites_pending_read", "overwritten", "pocl", 1},
                                               {"read_enqueued_before_its_writer"},
                                               {"unrelated_user_event_fails", "fails a user event"},
                                               {"write_filled_late", "", "rusticl"},
                                               {"read_seen_in_callback", "", "rusticl"},
                                               {"image_fill_copy_and_map", "", "rusticl"},
                                               {"write_filled_late", "", "oclgrind"},
                                               {"maps", "", "oclgrind"},
                                               {"command_buffer", "plain commands", "pocl7"},
                                               {"unified_shared_memory", "", "pocl7"},
                                               {"spirv_with_constant", "", "pocl7"},
                                               {"command_buffer", "plain commands", "intel"},
                                               {"unified_shared_memory", "", "intel"},
                                               {"spirv_with_constant", "", "intel"},
                                               {"pipes", "", "intel"},
                                               {"core_function_fetched_by_name", "", "pocl7"}};

inline std::ostream& operator<<(std::ostream& stream, const Behaviour& behaviour) {
  return stream << behaviour.name << "_on_" << behaviour.recorded_on;
}

}  // namespace clr::test

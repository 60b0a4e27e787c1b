// What the host and the probes agree on. This file is compiled both as C++ and as OpenCL C.

// A watched kernel. Each work-item has an area of the log: a header, a dump for records that fall outside its window,
// and the window. A record is a tag and the words of a value.
enum {
  clr_tag_mark = 0x5e000000,  // The rest of a tag is the number of a site.
  clr_largest_value = 64,     // In words.
  clr_dump_words = clr_largest_value + 2,

  // The header. It goes on with two words for the address of each named memory, and then the parts of one expression.
  clr_barriers_before_window = 0,
  clr_barriers_since = 1,
  clr_surveyed_words = 2,  // Two words.
  clr_header_addresses = 4,

  // The plan of a run, in ulongs. It goes on with two for each work-item: the start of its window, and how much of
  // that is forced.
  clr_plan_origin = 0,
  clr_plan_extent = 3,
  clr_plan_area = 6,
  clr_plan_window = 7,
  clr_plan_forced_area = 8,
  clr_plan_turn = 9,
  clr_plan_shift = 10,
  clr_plan_keeps_ends = 11,
  clr_plan_items = 12,

  // How a value takes part.
  clr_can_be_forced = 1,
  clr_is_whole = 2,
  clr_is_float = 4,
  clr_is_internal = 8,  // It leads up to the next step, and has no number of its own.

  // A survey has these in the place of a window: a count for each site, and then digests or the ends of each site.
  clr_digest_words = 4,
  clr_first_turns = 12,
  clr_last_turns = 4,
};

enum {
  // How an access is made. The first four are its kinds.
  clr_read = 1,
  clr_write = 2,
  clr_atomic_read = 4,
  clr_atomic_write = 8,
  clr_kinds = 15,
  clr_has_value = 0x10,  // It is a store whose value has been hashed.
  clr_by_copy = 0x20,    // An asynchronous copy makes it.
  clr_releases = 0x40,
  clr_acquires = 0x80,
  clr_within_group = 0x100,  // Its scope is one work-group or less.
  clr_is_signal = 0x200,     // In a history: a release, an atomic load or a fence, and not an access.
  clr_lane_size_at = 10,     // Three bits, for the logarithm of the size of a vector's lane.
  clr_lanes_at = 13,         // Sixteen bits, for the lanes that are used. None means all.

  // Address spaces, in the order of AddressSpace.
  clr_in_generic = 0,
  clr_in_global = 1,
  clr_in_constant = 2,
  clr_in_local = 3,
  clr_in_private = 4,

  // What a span has in place of an object's number, and of the size of its cells.
  clr_no_object = 0x7ffffffe,
  clr_any_object = 0x7fffffff,
  clr_unshadowed = 63,

  // What a run has seen.
  clr_saw_overrun = 1,
  clr_saw_race = 2,
  clr_saw_disagreement = 4,  // On a branch that governs a barrier.
  clr_saw_divergence = 8,
  clr_saw_unfollowed_barrier = 16,
  clr_saw_bad_read = 32,
  // In a kernel with barriers, the last work-item of each group reports one of these bits, so that a loss shows.
  clr_receipts_at = 16,
  clr_receipts = 16,

  // What a run does about races. The three levels each compare other parties, so that one word for a cell will do.
  clr_no_races = 0,
  clr_between_groups = 1,
  clr_within_groups = 2,
  clr_within_sub_groups = 3,
  clr_watching = 4,  // It logs the accesses to a few cells.
  clr_history = 5,   // It logs all accesses to some objects, and every signal.

  // Why an access is out of bounds.
  clr_beyond_object = 0,
  clr_beyond_array = 1,
  clr_misaligned = 2,
  clr_forbidden = 3,
  clr_beyond_image = 4,

  // The words of the log. After its header come the slots of each site, and then the appended records.
  clr_log_flags = 0,
  clr_log_appended = 1,
  clr_log_digest = 2,      // Three words, of which the last does not depend on the order of the data.
  clr_log_local_size = 5,  // Three words.
  clr_log_summary_words = 8,
  clr_log_quotas = 8,  // Three words for each watch.
  clr_log_slots = 64,
  clr_record_words = 16,
  clr_slot_words = 18,  // A count, the lowest work-item so far with its bits flipped, and the first record.
  clr_slot_fault = 0,
  clr_slot_race = 1,
  clr_slot_same_value = 2,
  clr_slot_fill = 3,
  clr_slots_of_site = 4,

  // The words of the input. After the watches come a word for each site and each object, and then the allocations.
  clr_input_watch_count = 0,
  clr_input_allocation_count = 1,
  clr_input_whole_size = 2,    // For a slice, three words each: the global size of the whole launch,
  clr_input_whole_offset = 5,  // its offset,
  clr_input_groups = 8,        // and the ids of up to eight groups.
  clr_input_watches = 32,
  clr_most_watches = 16,
  clr_input_marks = 288,

  // The kinds of latitude that OpenCL gives a device.
  clr_inexact = 1,    // A result within some ULP, or within an absolute error.
  clr_flushed = 2,    // A denormal may become zero.
  clr_fused = 4,      // A product that is added to need not be rounded first.
  clr_unbounded = 8,  // The accuracy is the device's own affair.
  clr_rounded = 16,   // Any other operation, which may be fused across statements or done in another precision.
  clr_undefined = 32,
  clr_overflowing = 64,
  clr_latitude_seeds = 16,

  // The bits of a sampler, as Clang has them.
  clr_sampler_normalised = 1,
  clr_sampler_addressing = 0xe,
  clr_sampler_repeats = 6,  // This addressing, or a higher one.
  clr_sampler_linear = 0x20,

  // The words that a comparison of two outputs leaves.
  clr_unlike_bits = 0,
  clr_unlike_error = 1,  // As a float: the largest among the values that are not relatively close.
  clr_unlike_scale = 2,  // Likewise the largest magnitude.
  clr_unlike_words = 4,

  // The marks of sites and objects.
  clr_mutes_races = 1,
  clr_mutes_overruns = 2,
  clr_is_settled = 4,  // What it leaves unspecified is not varied.
  clr_is_followed = 8,
  clr_no_site = 0x7ffffffe,
  clr_every_site = 0x7fffffff
};

// One work-item at one site. Work-items and groups are counted along the first axis first, from zero.
struct ClrRecord {
  unsigned site;
  unsigned chain;  // The number of the path of calls that led there.
  unsigned item;
  unsigned group;
  unsigned object;
  unsigned how;
  unsigned place[2];   // An offset, an index, a cell or an address, with its low word first.
  unsigned extent[2];  // What that was held against.
  unsigned epochs[2];  // The barriers that the work-item has passed, for global and for local memory.
  unsigned sub_group;
  unsigned sub_epoch;  // The sub-group barriers, likewise for the memory of this access.
  unsigned waits;      // For asynchronous copies.
  unsigned value;      // A stored value's hash, a reason, another site, or a place in the history.
};

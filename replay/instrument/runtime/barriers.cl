// Barriers, the votes on branches that govern them, and asynchronous copies.
//
// A driver may hang at a barrier that only some work-items reach, or follow one of them and hide it. So a group votes
// on each such branch, and all of it goes one way. Those who wanted another way go along as ghosts, which touch no
// shared memory. A barrier that a ghost reaches before the ways would have joined again is divergent.

#if CLR_VOTES
#define CLR_REJOINED 0xffffffff

// Three ballots take turns, so that one barrier is enough: the one that is cleared here was last read two votes ago.
CLR_INLINE uint clr_vote(CLR_CONTEXT, uint site, uint region, uint choice) {
  __local uint* ballot = clr->ballots + 2 * clr->round;
  clr->round = clr->round == 2 ? 0 : clr->round + 1;
  if (clr->local_id == 0) clr->ballots[2 * clr->round] = clr->ballots[2 * clr->round + 1] = 0;
  if (!clr->is_ghost && ballot[0] < choice) atomic_max(ballot, choice);
  if (!clr->is_ghost && ballot[1] < ~choice) atomic_max(ballot + 1, ~choice);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint highest = ballot[0];
  uint lowest = ~ballot[1];
  uint chosen = clr->is_halted ? 0 : clr->direction ? lowest : highest;
  bool parts = !clr->is_halted && highest != lowest;
  clr->flags |= (parts ? clr_saw_disagreement : 0) | (clr->region == CLR_REJOINED ? clr_saw_unfollowed_barrier : 0);
  clr->region = parts && !clr->parted_at ? region : clr->region;
  clr->parted_at = parts && !clr->parted_at ? site + 1 : clr->parted_at;
  clr->is_ghost |= choice != chosen;
  return chosen;
}

// The ghosts have lost their own values, so the group can be followed no further.
CLR_INLINE void clr_rejoin(CLR_CONTEXT, uint region) {
  bool rejoins = clr->parted_at && !clr->is_halted && clr->region == region;
  clr->region = rejoins ? CLR_REJOINED : clr->region;
  clr->is_halted |= rejoins;
  clr->is_ghost |= rejoins;
}

// Whether a loop with a barrier in it may go round.
CLR_INLINE bool clr_is_followed_on(CLR_CONTEXT) {
  clr->flags |= clr->region == CLR_REJOINED ? clr_saw_unfollowed_barrier : 0;
  return !clr->is_halted;
}

CLR_INLINE void clr_meet(CLR_CONTEXT, uint chain, uint site) {
  bool diverges = clr_is_followed_on(clr) && clr->parted_at;
#if CLR_DETAILED
  if (diverges)
    clr_report_site(clr, chain, clr->is_ghost ? clr->parted_at - 1 : site, clr_slot_fault, clr_no_object,
                    clr->is_ghost ? site : clr->parted_at - 1);
#endif
  clr->flags |= diverges ? clr_saw_divergence : 0;
  clr->is_halted |= diverges;
  clr->is_ghost |= diverges;
}
#else
#define clr_vote(clr, site, region, choice) ((uint)(choice))
#define clr_rejoin(clr, region) ((void)0)
#define clr_is_followed_on(clr) true
#define clr_meet(clr, chain, site) ((void)0)
#endif

CLR_INLINE void clr_tick(__private clr_clock* clock, bool is_fenced) {
  clock->tag += is_fenced ? clock->barrier_step : 0;
  clock->barriers += is_fenced;
}

// The real barrier has to order the shadow too, wherever that is.
#define CLR_BARRIER_FLAGS(flags) (CLR_RACES && !CLR_SHADOW_IS_LOCAL ? (flags) | CLR_BOTH_FENCES : (flags))

CLR_INLINE void clr_barrier(CLR_CONTEXT, uint chain, uint site, uint flags) {
  clr_meet(clr, chain, site);
  clr_log_pending_load(clr);
  clr_tick(&clr->global_clock, flags & ~CLK_LOCAL_MEM_FENCE);
  clr_tick(&clr->local_clock, flags & CLK_LOCAL_MEM_FENCE);
}

CLR_INLINE void clr_tick_sub_group(__private clr_clock* clock, bool is_fenced) {
  clock->tag += is_fenced ? clock->sub_group_step : 0;
  clock->sub_group_barriers += is_fenced;
}

CLR_INLINE void clr_sub_group_barrier(CLR_CONTEXT, uint flags) {
  clr_tick_sub_group(&clr->global_clock, flags & ~CLK_LOCAL_MEM_FENCE);
  clr_tick_sub_group(&clr->local_clock, flags & CLK_LOCAL_MEM_FENCE);
}

#if CLR_COPIES
// The work-items share out the elements of one side of a copy. `stride` is in bytes.
static bool clr_copy_side(CLR_CONTEXT, uint chain, uint site, CLR_SPAN known, ulong address, uint space, ulong count,
                          ulong stride, uint size, uint how) {
  if (count == 0) return true;
  ulong length = add_sat(mad_sat(count - 1, stride, (ulong)0), (ulong)size);
  clr_span span = clr_resolve(clr, known, address, length, space);
  if (!clr_fits(&span, address, length, size, how)) {
    bool starts_well = clr_fits(&span, address, size, size, how);
    if (clr->local_id == 0 && !clr_is_ghost(clr))
      clr_note_misfit(clr, chain, site, &span, clr->no_stray, starts_well ? address + length - size : address, size,
                      how);
    return false;
  }
  for (ulong index = clr->local_id; index < count && !clr_is_ghost(clr); index += clr->local_size)
    clr_use(clr, chain, site, &span, address - span.origin + index * stride, size, how | clr_by_copy, 0);
  return true;
}

// These barriers are the probe's own. They keep a copy's marks apart from those of the work-items, and order nothing.
#define clr_hold_group() barrier(CLR_BOTH_FENCES)

CLR_INLINE void clr_wait(CLR_CONTEXT, uint chain, uint site) {
  clr_meet(clr, chain, site);
  clr_hold_group();
  ++clr->waits;
  clr->global_clock.copy_tag += clr->global_clock.copy_tag ? clr->global_clock.barrier_step : 0;
  clr->local_clock.copy_tag += clr->local_clock.copy_tag ? clr->local_clock.barrier_step : 0;
}
#else
#define clr_wait(clr, chain, site) clr_meet(clr, chain, site)
#endif

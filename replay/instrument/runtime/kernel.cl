// What a checked kernel takes beside its own arguments, and how it starts and ends.

// `clr_cells` is the first cell and the count of those with a shadow, the first cell of the first group's local
// memory, and the cells of a group. `clr_trial` is unpacked below.
#define CLR_PARAMETERS                                                                                                 \
  __global uint *clr_log, __global const uint *clr_input, __global uint *clr_shadow, __global uchar *clr_global_spare, \
      __local uint *clr_local_shadow, ulong4 clr_cells, uint8 clr_trial

CLR_INLINE void clr_enter(CLR_CONTEXT, ulong4 cells, uint8 trial) {
  clr->level = trial.s0;
  clr->fill = trial.s1;
  clr->first_varied = trial.s2;
  clr->end_of_varied = trial.s3;
  clr->direction = trial.s4;
  clr->kept_site = trial.s5;
  clr->log_room = trial.s6;
  clr->latitude = trial.s7;
  clr->item = (uint)(((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1) -
                      get_global_offset(1)) *
                         get_global_size(0) +
                     get_global_id(0) - get_global_offset(0));
  clr->group = (uint)((get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0));
  clr->local_id = (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0));
  clr->local_size = (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2));
  clr->first_cell = cells.x;
  clr->cells = cells.y;
  clr->local_cell = cells.z + clr_running_group() * cells.w;
  clr_set_clocks(clr);
  if (CLR_GATHERS && clr->local_id == clr->local_size - 1)
    clr->flags = 1u << (clr_receipts_at + clr_running_group() % clr_receipts);
#if CLR_DETAILED || CLR_MEASURES_GROUPS
  if (clr->item == 0 || CLR_SLICED) {
    for (uint axis = 0; axis < 3; ++axis) clr->log[clr_log_local_size + axis] = (uint)get_local_size(axis);
  }
#endif
#if CLR_SHADOW_IS_LOCAL
  for (uint cell = clr->local_id; cell < (uint)cells.w; cell += clr->local_size) clr->local_shadow[cell] = 0;
#endif
#if CLR_VOTES
  if (clr->local_id == 0) clr->ballots[0] = clr->ballots[1] = 0;
#endif
}

// The driver chooses the groups for the whole kernel, so a run that measures them must not let it be optimised away.
#define CLR_ENTER                                                                                         \
  __local uint clr_ballots[6];                                                                            \
  __local uchar clr_local_spare[CLR_SPARE_local] __attribute__((aligned(CLR_SPARE_ALIGNMENT_local)));     \
  uchar clr_private_spare[CLR_SPARE_private] __attribute__((aligned(CLR_SPARE_ALIGNMENT_private))) = {0}; \
  clr_state clr_own_state = {clr_log,     clr_input,        clr_shadow,      clr_local_shadow,            \
                             clr_ballots, clr_global_spare, clr_local_spare, clr_private_spare};          \
  CLR_CONTEXT = &clr_own_state;                                                                           \
  const uint clr_chain = 0;                                                                               \
  clr_enter(clr, clr_cells, clr_trial);                                                                   \
  if (CLR_MEASURES_GROUPS && clr->level == clr_no_races) return;

// Local memory is ready.
CLR_INLINE void clr_start(void) {
#if CLR_SHADOW_IS_LOCAL || CLR_VOTES || (CLR_FILLS && CLR_HAS_LOCAL_MEMORY)
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// Where several ways past barriers lead here, PoCL loses what all but the first work-item report unless they meet
// first.
CLR_INLINE void clr_leave(CLR_CONTEXT) {
#if CLR_ENDS_TOGETHER
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  clr_log_pending_load(clr);
  if (clr->flags && clr->flags & ~clr->log[clr_log_flags]) atomic_or(clr->log + clr_log_flags, clr->flags);
}

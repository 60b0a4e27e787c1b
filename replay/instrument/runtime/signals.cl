// Releases, atomic loads and fences, for a history from which the host works out what happened before what.

#if CLR_SIGNALS
// A load must be logged after it is made, and probes come before, so it waits for the work-item's next probe.
CLR_APART void clr_log_pending_load(CLR_CONTEXT) {
  if (clr->load_is_pending) clr_append(clr, &clr->load);
  clr->load_is_pending = false;
}

CLR_APART void clr_signal(CLR_CONTEXT, uint chain, uint site, ulong address, uint space, uint how) {
  struct ClrRecord record = clr_record(clr, chain, site);
  clr_set_pair(record.place, address);
  record.object = space;
  if (how & clr_atomic_write && (how & clr_releases || clr->fence.how)) {
    struct ClrRecord release = record;
    release.how = clr_is_signal | clr_releases | (how & clr_within_group);
    release.value = clr->log[clr_log_appended];
    if (!(how & clr_releases)) {
      release.how |= clr->fence.how & clr_within_group;
      release.value = clr->fence.value;
      release.epochs[0] = clr->fence.epochs[0];
      release.epochs[1] = clr->fence.epochs[1];
    }
    clr_append(clr, &release);
    mem_fence(CLR_BOTH_FENCES);
  }
  if (!(how & clr_atomic_read)) return;
  record.how = clr_is_signal | clr_atomic_read | (how & (clr_acquires | clr_within_group));
  clr->load = record;
  clr->load_is_pending = true;
}

// A loop that spins on one flag is logged once.
CLR_INLINE bool clr_spins(CLR_CONTEXT, uint site, ulong address) {
  return clr->load_is_pending && clr->load.site == site && clr->load.place[0] == (uint)address;
}

CLR_APART void clr_fence(CLR_CONTEXT, uint how) {
  if (clr->level != clr_history) return;
  clr_log_pending_load(clr);
  struct ClrRecord record = clr_record(clr, 0, 0);
  record.how = clr_is_signal | (how & (clr_acquires | clr_within_group));
  if (how & clr_acquires && clr->load.how) clr_append(clr, &record);
  if (!(how & clr_releases)) return;
  record.value = atomic_add(clr->log + clr_log_appended, 0);
  clr->fence = record;
}
#else
#define clr_log_pending_load(clr) ((void)0)
#define clr_fence(clr, how) ((void)0)
#endif

// The shadow: a word for each cell, which says who has used it in the current epoch, and how.

#if CLR_RACES
CLR_INLINE uint clr_conflicts_of(uint kinds) {
  return (kinds & clr_write ? clr_kinds : 0) | (kinds & clr_read ? clr_write | clr_atomic_write : 0) |
         (kinds & clr_atomic_read ? clr_write : 0) | (kinds & clr_atomic_write ? clr_read | clr_write : 0);
}

// The party with all bits set stands for several, and the one below it for a copy. A copy has the number of waits in
// place of an epoch, since no barrier completes it. Returns the new word, and the kinds that the access clashes with.
CLR_INLINE uint2 clr_next_word(uint old, uint tag, uint party_mask, uint copy_tag, uint how) {
  uint kinds = how & clr_kinds;
  uint clash = old & clr_conflicts_of(kinds);
  bool is_current = ((old ^ tag) & ~(party_mask | clr_kinds)) == 0 && old & clr_kinds;
  if (CLR_COPIES && copy_tag) {
    if (((old ^ copy_tag) & ~clr_kinds) == 0) return (uint2)(how & clr_by_copy ? old | kinds : old, clash);
    is_current = is_current && (old ^ copy_tag) & party_mask;
    if (how & clr_by_copy) return (uint2)(copy_tag | kinds, is_current ? clash : 0);
  }
  if (!is_current) return (uint2)(tag | kinds, 0);
  return (old ^ tag) & party_mask ? (uint2)(old | party_mask | kinds, clash) : (uint2)(old | kinds, 0);
}

#define CLR_DEFINE_MARKING(name, space)                                                                                \
  static uint clr_mark_##name(space uint* word, uint tag, uint party_mask, uint copy_tag, uint how) {                  \
    for (uint old = *word;;) {                                                                                         \
      uint2 next = clr_next_word(old, tag, party_mask, copy_tag, how);                                                 \
      uint seen = next.x == old ? old : atomic_cmpxchg(word, old, next.x);                                             \
      if (seen == old) return next.y;                                                                                  \
      old = seen;                                                                                                      \
    }                                                                                                                  \
  }                                                                                                                    \
  /* Most loads find a cell that several have read already. */                                                         \
  CLR_INLINE uint clr_sign_##name(space uint* word, clr_clock clock, uint how) {                                       \
    uint kinds = how & clr_kinds;                                                                                      \
    if (!(kinds & clr_conflicts_of(kinds)) && !(how & clr_by_copy) && *word == (clock.tag | clock.party_mask | kinds)) \
      return 0;                                                                                                        \
    return clr_mark_##name(word, clock.tag, clock.party_mask, clock.copy_tag, how);                                    \
  }
CLR_DEFINE_MARKING(global, __global)
#if CLR_SHADOW_IS_LOCAL
CLR_DEFINE_MARKING(local, __local)
#endif

// Storing some lanes of a vector writes the others back, which clashes with a store to those and with nothing else.
CLR_INLINE uint clr_how_at(uint how, uint offset) {
  uint lanes = how >> clr_lanes_at;
  if (!lanes || lanes >> (offset >> (how >> clr_lane_size_at & 7)) & 1) return how;
  return how & clr_write ? clr_atomic_read : 0;
}

// An atomic operation is a plain one to those outside its scope.
CLR_INLINE uint clr_how_between_groups(uint how) {
  return how & clr_within_group ? (how & ~clr_kinds) | (how & clr_kinds) >> 2 : how;
}

#if CLR_DETAILED
// A cell's second word has an epoch, the hash of the first value stored in it, a bit for being in use, and one for
// another value having been stored too.
CLR_INLINE void clr_mark_value(__global uint* word, uint epoch, uint how, uint value) {
  uint own = epoch << 25 | value >> 9 << 2 | (how & clr_has_value ? 2 : 3);
  for (uint old = *word;;) {
    uint next = old & 2 && (old ^ own) >> 25 == 0 ? old | (own & 1) | ((old ^ own) >> 2 != 0) : own;
    uint seen = next == old ? old : atomic_cmpxchg(word, old, next);
    if (seen == old) return;
    old = seen;
  }
}

// Each watch keeps a few accesses of three sorts: by the work-item that clashed, by those that may race with it, and,
// in case that this run shares out the work differently, by any at its site.
CLR_INLINE bool clr_is_watched(CLR_CONTEXT, __private const struct ClrRecord* own, bool is_local) {
  __global const struct ClrRecord* watch = (__global const struct ClrRecord*)(clr->input + clr_input_watches);
  for (uint index = 0; index < clr->input[clr_input_watch_count]; ++index, ++watch) {
    if (watch->place[0] != own->place[0] || watch->place[1] != own->place[1]) continue;
    bool is_copy = (watch->how | own->how) & clr_by_copy;
    bool is_alongside = watch->epochs[is_local] == (is_local ? own->epochs[1] : own->epochs[0]) &&
                        (watch->sub_group != own->sub_group || watch->sub_epoch == own->sub_epoch);
    bool conflicts = watch->group == own->group
                         ? (is_alongside || is_copy) && watch->how & clr_conflicts_of(own->how)
                         : clr_how_between_groups(watch->how) & clr_conflicts_of(clr_how_between_groups(own->how));
    bool is_alike = watch->how & own->how & clr_has_value && watch->value == own->value;
    uint sort = 3;
    if (watch->site == own->site) sort = 2;
    if (conflicts && !is_alike && (watch->item != own->item || is_copy)) sort = 1;
    if (watch->item == own->item && watch->group == own->group && is_alongside && !(is_copy && sort == 1)) sort = 0;
    __global uint* quota = clr->log + clr_log_quotas + 3 * index + sort;
    return sort < 3 && *quota < 256 && atomic_inc(quota) < 256;
  }
  return false;
}

CLR_APART void clr_use_cell(CLR_CONTEXT, uint chain, uint site, CLR_SPAN span, ulong cell, uint how, uint value) {
  bool is_local = span->space == clr_in_local;
  if (is_local) cell += clr->local_cell;
  // What a work-item does with a value from out of bounds is part of that fault.
  if (cell - clr->first_cell >= clr->cells || clr->flags & clr_saw_bad_read) return;
  if (clr_site_marks(clr, site) & clr_mutes_races) return;
  clr_clock clock = is_local ? clr->local_clock : clr->global_clock;
  uint slot = clr_slot_race;
  bool signs = clr->level != clr_watching && clr->level != clr_history;
  if (signs) {
    __global uint* words = clr->shadow + 2 * (cell - clr->first_cell);
    uint signed_as = !is_local && clr->level == clr_between_groups ? clr_how_between_groups(how) : how;
    uint epoch = clock.barrier_step ? clock.barriers + (clock.sub_group_step ? clock.sub_group_barriers : 0) : 0;
    if (signed_as & clr_write) clr_mark_value(words + 1, epoch, how, value);
    uint clash = clr_sign_global(words, clock, signed_as);
    if (!clash) return;
    if (clash == clr_write && how & clr_has_value && !(atomic_or(words + 1, 0) & 1)) slot = clr_slot_same_value;
    clr->flags |= clr_saw_race;
  }
  struct ClrRecord record = clr_record(clr, chain, site);
  record.object = span->object;
  record.how = how;
  record.value = value;
  record.sub_epoch = clock.sub_group_barriers;
  clr_set_pair(record.place, cell);
  uint place = 0;
  if (signs) {
    place = clr_tally(clr, slot, &record);
  } else if (clr->level == clr_watching ? clr_is_watched(clr, &record, is_local)
                                        : CLR_SIGNALS && clr_object_marks(clr, span->object) & clr_is_followed) {
    place = clr_next_place(clr);
  }
  clr_store(clr, place, &record);
}
#else
CLR_INLINE void clr_use_cell(CLR_CONTEXT, uint chain, uint site, CLR_SPAN span, ulong cell, uint how, uint value) {
  uint clash = 0;
  if (span->space != clr_in_local) {
    if (clr->level == clr_between_groups) how = clr_how_between_groups(how);
    cell -= clr->first_cell;
    if (cell < clr->cells) clash = clr_sign_global(clr->shadow + cell, clr->global_clock, how);
  } else {
#if CLR_SHADOW_IS_LOCAL
    if (clr->level != clr_no_races) clash = clr_sign_local(clr->local_shadow + (uint)cell, clr->local_clock, how);
#else
    cell += clr->local_cell - clr->first_cell;
    if (cell < clr->cells) clash = clr_sign_global(clr->shadow + cell, clr->local_clock, how);
#endif
  }
  clr->flags |= clash ? clr_saw_race : 0;
}
#endif

// `offset` is counted from the span's origin.
CLR_INLINE void clr_use(CLR_CONTEXT, uint chain, uint site, CLR_SPAN span, ulong offset, uint size, uint how,
                        uint value) {
  if (span->shift == clr_unshadowed || !CLR_IS_IN_FOCUS(site)) return;
  for (uint done = 0; done < size; done += 1u << span->shift) {
    uint how_here = clr_how_at(how, done);
    if (how_here) clr_use_cell(clr, chain, site, span, span->cell + ((offset + done) >> span->shift), how_here, value);
  }
}
#else
#define clr_use(clr, chain, site, span, offset, size, how, value) ((void)0)
#endif

CLR_INLINE clr_clock clr_clock_for(uint party, uint parties, uint epoch, uint epochs) {
  uint first_epoch = 16u << (32 - clz(parties + 1));
  clr_clock clock = {epoch * first_epoch | party << 4, first_epoch - 16, epochs * first_epoch, 0, first_epoch - 32};
  return clock;
}

CLR_INLINE void clr_set_clocks(CLR_CONTEXT) {
#if CLR_SUB_GROUPS
  clr->sub_group = get_sub_group_id();
  clr->local_clock = clr_clock_for(clr->sub_group, clr->local_size, 0, 1);
  if (clr->level == clr_within_sub_groups) {
    // Each sub-group has epochs of its own.
    clr->local_clock =
        clr_clock_for(get_sub_group_local_id(), get_max_sub_group_size(), clr->sub_group, get_num_sub_groups());
    clr->local_clock.sub_group_step = clr->local_clock.barrier_step;
    clr->local_clock.copy_tag = 0;
  }
#else
  clr->local_clock = clr_clock_for(clr->local_id, clr->local_size, 0, 1);
#endif
  clr->global_clock = clr->local_clock;
  if (!CLR_GROUPS_SYNCHRONISE || clr->level == clr_between_groups) {
    clr_clock whole_launch = {(CLR_GROUPS_SYNCHRONISE ? clr->group : clr->item) << 4, ~(uint)clr_kinds};
    clr->global_clock = whole_launch;
  }
}

// The records that a variant with details leaves in the log. Other variants only set flags.

#if CLR_DETAILED
CLR_INLINE struct ClrRecord clr_record(CLR_CONTEXT, uint chain, uint site) {
  struct ClrRecord record = {site, chain, clr->item, clr->group, clr_no_object};
  record.epochs[0] = clr->global_clock.barriers;
  record.epochs[1] = clr->local_clock.barriers;
  record.sub_group = clr->sub_group;
  record.waits = clr->waits;
  return record;
}

CLR_INLINE void clr_set_pair(__private unsigned* pair, ulong number) {
  pair[0] = (uint)number;
  pair[1] = (uint)(number >> 32);
}

// Some compilers inline everything, and take long over each store. So a probe first settles where its record goes, as a
// word of the log or zero for nowhere, and then stores it once.
CLR_INLINE void clr_store(CLR_CONTEXT, uint place, __private const struct ClrRecord* record) {
  if (place) *(__global struct ClrRecord*)(clr->log + place) = *record;
}

// The count goes on when there is no room, so that the host can tell.
CLR_INLINE uint clr_next_place(CLR_CONTEXT) {
  if (clr->log[clr_log_appended] > 0x7fffffff) return 0;
  uint index = atomic_inc(clr->log + clr_log_appended);
  return index < clr->log_room
             ? clr_log_slots + CLR_SITES * clr_slots_of_site * clr_slot_words + index * clr_record_words
             : 0;
}

CLR_APART void clr_append(CLR_CONTEXT, __private const struct ClrRecord* record) {
  clr_store(clr, clr_next_place(clr), record);
}

// Counts a record, and puts its slot's number in place of its site. A slot's first record has a place of its own. One
// by a lower work-item is appended, so that the host can name the same work-item in every run.
CLR_INLINE uint clr_tally(CLR_CONTEXT, uint slot_kind, __private struct ClrRecord* record) {
  record->site = record->site * clr_slots_of_site + slot_kind;
  uint start = clr_log_slots + record->site * clr_slot_words;
  __global uint* slot = clr->log + start;
  bool is_first = slot[0] < 0xf0000000 && atomic_inc(slot) == 0;
  bool is_lowest = slot[1] < ~record->item && atomic_max(slot + 1, ~record->item) < ~record->item;
  return is_first ? start + 2 : is_lowest ? clr_next_place(clr) : 0;
}

CLR_INLINE void clr_report(CLR_CONTEXT, uint slot_kind, __private struct ClrRecord* record) {
  if (clr->level != clr_watching && clr->level != clr_history)
    clr_store(clr, clr_tally(clr, slot_kind, record), record);
}

CLR_APART void clr_report_site(CLR_CONTEXT, uint chain, uint site, uint slot_kind, uint object, uint value) {
  struct ClrRecord record = clr_record(clr, chain, site);
  record.object = object;
  record.value = value;
  clr_report(clr, slot_kind, &record);
}

CLR_APART void clr_report_overrun(CLR_CONTEXT, uint chain, uint site, uint object, uint how, uint reason, ulong place,
                                  ulong extent) {
  struct ClrRecord record = clr_record(clr, chain, site);
  record.object = object;
  record.how = how;
  record.value = reason;
  clr_set_pair(record.place, place);
  clr_set_pair(record.extent, extent);
  clr_report(clr, clr_slot_fault, &record);
  clr->flags |= clr_saw_overrun;
  if (how & (clr_read | clr_atomic_read) && !(clr_site_marks(clr, site) & clr_mutes_overruns))
    clr->flags |= clr_saw_bad_read;
}

CLR_INLINE uint clr_hash(__private const void* bytes, uint size) {
  uint hash = 0x811c9dc5;
  for (uint at = 0; at < size; ++at) hash = (hash ^ ((__private const uchar*)bytes)[at]) * 0x01000193;
  return (hash ^ hash >> 15) * 0x9e3779b1;
}
#define CLR_VALUE(variable, size) clr_hash(&variable, size)
#else
#define CLR_VALUE(variable, size) 0
#endif

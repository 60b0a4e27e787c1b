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

// The count goes on when there is no room, so that the host can tell.
CLR_APART void clr_append(CLR_CONTEXT, __private const struct ClrRecord* record) {
  __global uint* records = clr->log + clr_log_slots + CLR_SITES * clr_slots_of_site * clr_slot_words;
  if (clr->log[clr_log_appended] > 0x7fffffff) return;
  uint index = atomic_inc(clr->log + clr_log_appended);
  if (index < clr->log_room) ((__global struct ClrRecord*)records)[index] = *record;
}

// A site's first record has a place of its own. One by a lower work-item is appended, so that the host can name the
// same work-item in every run.
CLR_APART void clr_report(CLR_CONTEXT, uint slot_kind, __private struct ClrRecord* record) {
  if (clr->level == clr_watching || clr->level == clr_history) return;
  uint number = record->site * clr_slots_of_site + slot_kind;
  __global uint* slot = clr->log + clr_log_slots + number * clr_slot_words;
  if (slot[0] < 0xf0000000 && atomic_inc(slot) == 0) *(__global struct ClrRecord*)(slot + 2) = *record;
  if (slot[1] >= ~record->item || atomic_max(slot + 1, ~record->item) >= ~record->item) return;
  record->site = number;
  clr_append(clr, record);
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

// Goes before a source, so that work-items and work-groups take each other's ids, and so run in another order.

CLR_HELPER size_t clr_moved(size_t id, size_t count) {
  id = (id + count * CLR_SEVENTHS / 7) % count;
  return CLR_MIRRORS ? count - 1 - id : id;
}
CLR_HELPER size_t clr_moved_item(uint axis) {
  return CLR_MOVES_ITEMS ? clr_moved(get_local_id(axis), get_local_size(axis)) : get_local_id(axis);
}
CLR_HELPER size_t clr_moved_group(uint axis) {
  return CLR_MOVES_GROUPS ? clr_moved(get_group_id(axis), get_num_groups(axis)) : get_group_id(axis);
}
CLR_HELPER size_t clr_moved_id(uint axis) {
  return get_global_id(axis) + (clr_moved_group(axis) - get_group_id(axis)) * get_local_size(axis) +
         (clr_moved_item(axis) - get_local_id(axis));
}
CLR_HELPER size_t clr_moved_place(uint axis) { return clr_moved_id(axis) - get_global_offset(axis); }

#undef get_local_id
#undef get_group_id
#undef get_global_id
#undef get_local_linear_id
#undef get_global_linear_id
#define get_local_id clr_moved_item
#define get_group_id clr_moved_group
#define get_global_id clr_moved_id
#define get_local_linear_id() \
  ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
#define get_global_linear_id() \
  ((clr_moved_place(2) * get_global_size(1) + clr_moved_place(1)) * get_global_size(0) + clr_moved_place(0))

// Goes before a source, so that some work-groups of a launch see the ids and sizes of the whole. Their global offset
// has made get_global_id() right already.

CLR_HELPER size_t clr_whole_size(uint axis) {
  return axis == 0 ? CLR_SIZE_0 : axis == 1 ? CLR_SIZE_1 : axis == 2 ? CLR_SIZE_2 : 1;
}
CLR_HELPER size_t clr_whole_offset(uint axis) {
  return axis == 0 ? CLR_OFFSET_0 : axis == 1 ? CLR_OFFSET_1 : axis == 2 ? CLR_OFFSET_2 : 0;
}
CLR_HELPER size_t clr_whole_groups(uint axis) { return clr_whole_size(axis) / get_local_size(axis); }
CLR_HELPER size_t clr_whole_id(uint axis) { return get_global_id(axis) - clr_whole_offset(axis); }
CLR_HELPER size_t clr_whole_group(uint axis) { return clr_whole_id(axis) / get_local_size(axis); }

#undef get_global_size
#undef get_global_offset
#undef get_num_groups
#undef get_group_id
#undef get_global_linear_id
#define get_global_size clr_whole_size
#define get_global_offset clr_whole_offset
#define get_num_groups clr_whole_groups
#define get_group_id clr_whole_group
#define get_global_linear_id() ((clr_whole_id(2) * CLR_SIZE_1 + clr_whole_id(1)) * CLR_SIZE_0 + clr_whole_id(0))

kernel void group_offsets(global uint* out, global const uint* data) {
    out[get_global_id(0)] = data[get_global_id(0)] + get_local_id(0) * get_num_groups(0);
}

kernel void reverse_tiles(global uint* data) {
    local uint tile[64];
    const size_t lane = get_local_id(0);
    tile[lane] = data[get_global_id(0)];  // the fault
#ifdef FIXED
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    data[get_global_id(0)] = tile[63 - lane];
}

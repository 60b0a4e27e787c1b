kernel void share_first(global uint* data) {
    local uint first;
    const size_t lane = get_local_id(0);
    if (lane == 0) first = data[get_global_id(0)];
    // The last lane has nothing to do, and does not wait.
#ifdef FIXED
    const uint rounds = 1;
#else
    const uint rounds = lane == 63 ? 0 : 1;
#endif
    for (uint round = 0; round < rounds; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);  // the fault
        if (lane != 63) data[get_global_id(0)] += first;
    }
}

kernel void share_first(global uint* data) {
    local uint first;
    const size_t lane = get_local_id(0);
    if (lane == 0) first = data[get_global_id(0)];
#ifdef FIXED
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (lane < 32) {
#ifndef FIXED
        barrier(CLK_LOCAL_MEM_FENCE);  // the fault
#endif
        data[get_global_id(0)] += first;
    }
}

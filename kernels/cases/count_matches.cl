kernel void count_matches(global uint* found, global const uint* data) {
    const size_t i = get_global_id(0);
#ifndef FIXED
    if (i == 0) {
        // The set-up takes this work-item a while, as it did in the report.
        uint total = 0;
        for (uint k = 0; k < 1024; k++) total = total * 31 + data[k];
        *found = total == 1;  // the fault
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    if (i % 4096 == 1846) atomic_inc(found);
}

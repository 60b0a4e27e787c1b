kernel void add_to_totals(global uint* totals, global const uint* data) {
    const size_t i = get_global_id(0);
    totals[i] += data[i];  // the fault
}

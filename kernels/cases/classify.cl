kernel void classify(global uint* data) {
    const size_t i = get_global_id(0);
    uint bonus;
    if (data[i] % 16 != 0) bonus = 7;
#ifdef FIXED
    else bonus = 0;
#endif
    data[i] += bonus;  // the fault
}

uint next_value(global const uint* values, size_t i) {
#ifdef FIXED
    if (i + 1 == get_global_size(0)) return 0;
#endif
    return values[i + 1];  // the fault
}

kernel void saturate(global uint* data) {
    const size_t i = get_global_id(0);
    const int value = data[i] >> 1;
#ifdef FIXED
    data[i] = add_sat(value, 0x40000000);
#else
    data[i] = value + 0x40000000 < value ? INT_MAX : value + 0x40000000;
#endif
}

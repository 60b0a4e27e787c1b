kernel void scramble(global uint* data) {
    const size_t i = get_global_id(0);
    data[i] ^= data[i] >> 7;
}

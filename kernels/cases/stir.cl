kernel void stir(global uint* data, uint round) {
    const size_t i = get_global_id(0);
    data[i] = data[i] * 1664525u + round;
}

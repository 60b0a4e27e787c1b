kernel void absorb(global uint* state, global const uint* data) {
    const size_t i = get_global_id(0);
    uint hash = 0x6a09e667u;
    for (uint round = 0; round < 16; round++) hash = rotate(hash, 5u) ^ (data[i] + round);
    state[i] = hash;
}

kernel void squeeze(global const uint* state, global uint* data) {
    const size_t i = get_global_id(0);
    data[i] = state[i] * 0x9e3779b9u;
}

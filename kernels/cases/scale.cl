kernel void scale(global float* out, global const uint* data) {
    const size_t i = get_global_id(0);
    out[i] = (float)(data[i] >> 12) * 0.5f;
}

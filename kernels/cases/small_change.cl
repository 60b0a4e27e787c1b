// The difference recovers what the addition rounded away, unless the compiler may reassociate.
kernel void small_change(global float* out, global const uint* data) {
    const size_t i = get_global_id(0);
    const float large = (float)(data[i] >> 8);
    const float small = (float)(data[i] & 255) * 0.00390625f;
    out[i] = small - ((large + small) - large);
}

uint pixel_index(void) { return get_global_id(1) * get_global_size(0) + get_global_id(0); }

// Rings around the centre, as brightnesses from 0 to 255.
kernel void draw(global uint* out) {
    const uint dx = abs_diff((uint)get_global_id(0), 64u), dy = abs_diff((uint)get_global_id(1), 32u);
    out[pixel_index()] = abs_diff((dx * dx + dy * dy) / 2 % 510, 255u);
}

constant uchar glow[4] = {255, 250, 245, 240};

// Averages each pixel with its neighbours in a strip of 16. With `highlight`, the bright parts glow.
kernel void soften(global uint* out, global const uint* in, uint highlight) {
    local uint strip[16];
    const uint x = get_local_id(0);
    uint value = in[pixel_index()];
    if (highlight) {
        strip[x] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = (value + strip[max(x, 1u) - 1]) / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (value >= 160) value = glow[(255 - value) / 32 % 4];
    }
    for (uint pass = 0; pass < 2; pass++) {
        strip[x] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = (value + strip[min(x + 1, 15u)]) / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[pixel_index()] = value;
}

// From dark blue to yellow.
kernel void colour(write_only image2d_t out, global const uint* in) {
    const uint value = min(in[pixel_index()], 255u);
    const uint4 pixel = (uint4)(value, 32 + value * 3 / 4, 128 - value / 4, 255);
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), convert_float4(pixel) / 255);
}

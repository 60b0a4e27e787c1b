// Averages each pixel with its neighbours in the tile. The barrier is missing, unless FIXED is defined.
kernel void blur(write_only image2d_t out, read_only image2d_t in) {
    local float4 tile[16][16];
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = read_imagef(in, at);
#ifdef FIXED
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    const float4 right = tile[y][min(x + 1, 15)];
    write_imagef(out, at, (tile[y][max(x - 1, 0)] + 2 * tile[y][x] + right) / 4);
}

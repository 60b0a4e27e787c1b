kernel void match_rows(write_only image2d_t costs, read_only image2d_t image, sampler_t sampler) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const uint4 centre = read_imageui(image, sampler, at);
    uint4 best = 255;
    for (int shift = 1; shift <= 4; shift++) {
        best = min(best, abs_diff(centre, read_imageui(image, sampler, at + (int2)(shift, 0))));
    }
    write_imageui(costs, at, best);
}

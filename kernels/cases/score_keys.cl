constant uchar weights[8] = {158, 3, 77, 201, 19, 250, 64, 131};

kernel void score_keys(global uint* scores, global uint* best, global const uint* keys) {
    const size_t i = get_global_id(0);
    const uint score = (keys[i] >> 16) + weights[keys[i] >> 29];
    scores[i] = score;
#ifdef FIXED
    atomic_max(best, score);
#else
    if (score > *best) *best = score;  // the fault
#endif
}

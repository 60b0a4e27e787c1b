kernel void collect(global uint* list, global uint* length, global const uint* data) {
    const uint value = data[get_global_id(0)];
#ifdef FIXED
    list[get_global_id(0)] = value;
#else
    list[atomic_inc(length)] = value;
#endif
}

#include "neighbours.h"

kernel void differences(global uint* out, global const uint* data) {
    const size_t i = get_global_id(0);
    out[i] = next_value(data, i) - data[i];
}

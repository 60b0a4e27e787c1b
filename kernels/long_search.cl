kernel void search(global uint* table, uint round) {
    const size_t i = (round % 8) * get_global_size(0) + get_global_id(0);
    table[i] = table[i] * 33 + round + (round == 0xffffffffu);
}

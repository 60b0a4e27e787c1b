// Adds many small amounts to a large balance. Each addition loses bits, which `lost` carries into the next. A compiler
// that is allowed to reassociate proves `lost` to be zero, and the small amounts vanish.
kernel void accumulate(global float* balance, global const float* amounts, uint count) {
    const size_t account = get_global_id(0);
    float sum = balance[account];
    float lost = 0.0f;
    for (uint day = 0; day < count; day++) {
        const float amount = amounts[day * get_global_size(0) + account] - lost;
        const float next = sum + amount;
        lost = (next - sum) - amount;
        sum = next;
    }
    balance[account] = sum;
}

kernel void subtract(global float* gain, global const float* balance, float opening) {
    gain[get_global_id(0)] = balance[get_global_id(0)] - opening;
}

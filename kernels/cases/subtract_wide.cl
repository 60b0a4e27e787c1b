#include "wide.h"

kernel void subtract_wide(global wide* numbers) {
    const wide a = numbers[get_global_id(0)];
    const wide b = modulus();
    const uint carry = a.low < b.low ? 0xffffffffu : 0;
    numbers[get_global_id(0)] = (wide){a.low - b.low, a.high - b.high + carry};
}

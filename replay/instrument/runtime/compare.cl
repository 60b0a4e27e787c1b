// A program of its own: it holds two outputs against each other where they are. Whatever it cannot call close is left
// for the host to judge. Each work-item takes `share` values, `stride` apart, so that either neighbouring work-items or
// neighbouring turns take neighbouring values.

#define CLR_PAIR(type)                                                                                             \
  __global uint *log, uint entry, __global const type *first, __global const type *second, ulong size, uint share, \
      uint stride, float relative
#define CLR_EACH_VALUE(bytes)                                                                                        \
  for (ulong at = get_global_id(0) * (stride == 1 ? share : 1), end = min(at + (ulong)share * stride, size / bytes); \
       at < end; at += stride)

void clr_raise(__global uint* word, uint value) {
  if (value > *word) atomic_max(word, value);
}

__kernel void clr_compare_bits(CLR_PAIR(uint4)) {
  uint4 unlike = 0;
  CLR_EACH_VALUE(16) unlike |= first[at] ^ second[at];
  for (ulong at = size / 16 * 16; get_global_id(0) == 0 && at < size; ++at)
    unlike.x |= ((__global const uchar*)first)[at] ^ ((__global const uchar*)second)[at];
  clr_raise(log + entry + clr_unlike_bits, any(unlike != 0));
}

// Larger magnitudes may stand for "nothing here", and must not loosen the comparison.
#define CLR_COMPARE(name, type, number, bytes, load)                                                 \
  __kernel void name(CLR_PAIR(type)) {                                                               \
    float error = 0, scale = 0;                                                                      \
    CLR_EACH_VALUE(bytes) {                                                                          \
      number a = load(at, first), b = load(at, second);                                              \
      number smaller = fmin(fabs(a), fabs(b)), apart = fabs(a - b);                                  \
      bool is_close = a == b || (isnan(a) && isnan(b)) || apart <= relative * smaller;               \
      error = is_close ? error : isnan(apart) ? INFINITY : fmax(error, fmax((float)apart, FLT_MIN)); \
      scale = smaller < 999999 ? fmax(scale, (float)smaller) : scale;                                \
    }                                                                                                \
    clr_raise(log + entry + clr_unlike_error, as_uint(error));                                       \
    clr_raise(log + entry + clr_unlike_scale, as_uint(scale));                                       \
  }
#define CLR_ELEMENT(at, values) values[at]

CLR_COMPARE(clr_compare_half, half, float, 2, vload_half)
CLR_COMPARE(clr_compare_float, float, float, 4, CLR_ELEMENT)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CLR_COMPARE(clr_compare_double, double, double, 8, CLR_ELEMENT)
#endif

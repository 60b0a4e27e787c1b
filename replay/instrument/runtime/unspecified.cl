// What OpenCL leaves unspecified: a variable without a value, and the result of undefined arithmetic. Each such site
// gives zeros, unless the run varies it. If the output changes then, the kernel depends on it.

CLR_INLINE ulong clr_unspecified(CLR_CONTEXT, uint site) {
  bool is_varied = site >= clr->first_varied && site < clr->end_of_varied;
  return is_varied && !(clr_site_marks(clr, site) & clr_is_settled) ? clr->fill * 0x100000001UL : 0;
}

#if CLR_FILLS
// `mask` has a byte for each byte of an element, which is zero for padding: copying that is no fault.
CLR_INLINE void clr_fill(CLR_CONTEXT, uint site, __private void* variable, uint size, __constant uchar* mask,
                         uint element) {
  uchar fill = (uchar)clr_unspecified(clr, site);
  for (uint at = 0; at < size; ++at) ((__private uchar*)variable)[at] = element ? fill & mask[at % element] : fill;
}

CLR_INLINE void clr_fill_local(CLR_CONTEXT, uint site, const volatile __local void* memory, uint size,
                               __constant uchar* mask, uint element) {
  uint fill = (uint)clr_unspecified(clr, site);
  uint words = element || (uint)(size_t)memory % 4 ? 0 : size / 4;
  for (uint at = clr->local_id; at < words; at += clr->local_size) ((__local uint*)memory)[at] = fill;
  for (uint at = 4 * words + clr->local_id; at < size; at += clr->local_size)
    ((__local uchar*)memory)[at] = element ? fill & mask[at % element] : fill;
}
#else
#define clr_fill(clr, site, variable, size, mask, element) ((void)0)
#define clr_fill_local(clr, site, memory, size, mask, element) ((void)0)
#endif

CLR_INLINE void clr_note_undefined(CLR_CONTEXT, uint chain, uint site, bool happens) {
#if CLR_DETAILED
  if (happens && !clr_is_ghost(clr)) clr_report_site(clr, chain, site, clr_slot_fault, clr_no_object, 0);
#endif
}

// A comparison gives 1 for a scalar and all bits for a lane. These hide the difference.
#define CLR_ANY_scalar(test) (test)
#define CLR_ANY_vector(test) any(test)
#define CLR_MASK_scalar(type, test) ((type)(-(test)))
#define CLR_MASK_vector(type, test) convert_##type(test)
#define CLR_UNDEFINED(form, test) (clr_note_undefined(clr, chain, site, CLR_ANY_##form(test)))
#define CLR_UNSPECIFIED(form, type, lane, test) (CLR_MASK_##form(type, test) & (type)((lane)clr_unspecified(clr, site)))

// In each of these, `form` is scalar or vector, and `lane` is the type of a lane. The check is a macro's argument, so
// that it may be turned off and leave the plain operation.
#define CLR_DEFINE_DIVISION(name, form, type, lane, lowest, sign)                                          \
  CLR_INLINE type name(CLR_CONTEXT, uint chain, uint site, type a, type b) {                               \
    if (!CLR_ARITHMETIC) return a sign b;                                                                  \
    __typeof__(a == b) is_bad = (b == (type)0) | ((a == (type)(lowest)) & (b == (type)(lowest ? -1 : 0))); \
    CLR_UNDEFINED(form, is_bad);                                                                           \
    return (is_bad ? (type)0 : a)sign(is_bad ? (type)1 : b) | CLR_UNSPECIFIED(form, type, lane, is_bad);   \
  }

#define CLR_DEFINE_DIVISOR(name, form, type, lane)                                   \
  CLR_INLINE type name(CLR_CONTEXT, uint chain, uint site, type b) {                 \
    if (!CLR_ARITHMETIC) return b;                                                   \
    CLR_UNDEFINED(form, b == (type)0);                                               \
    return b == (type)0 ? (type)((lane)(clr_unspecified(clr, site) & 0x7f) + 1) : b; \
  }

// `rounded` is how the conversion rounds. The limits are powers of two, which every float type has exactly.
#define CLR_DEFINE_CONVERSION(name, form, type, lane, from, rounded, lowest, beyond)         \
  CLR_INLINE type name(CLR_CONTEXT, uint chain, uint site, from x) {                         \
    x = rounded(x);                                                                          \
    if (!CLR_ARITHMETIC) return convert_##type(x);                                           \
    __typeof__(x < x) is_bad = !((x >= (from)(lowest)) & (x < (from)(beyond)));              \
    CLR_UNDEFINED(form, is_bad);                                                             \
    return convert_##type(is_bad ? (from)0 : x) | CLR_UNSPECIFIED(form, type, lane, is_bad); \
  }

// Devices either multiply all 32 bits or only the low 24, so those are the two results that are tried.
#define CLR_DEFINE_MUL24(name, form, type)                                           \
  CLR_INLINE type name(CLR_CONTEXT, uint chain, uint site, type a, type b, type c) { \
    if (!CLR_ARITHMETIC) return mad24(a, b, c);                                      \
    type low_a = a << 8 >> 8;                                                        \
    type low_b = b << 8 >> 8;                                                        \
    CLR_UNDEFINED(form, (low_a != a) | (low_b != b));                                \
    return clr_unspecified(clr, site) ? low_a * low_b + c : a * b + c;               \
  }

// With its bounds the wrong way round, a clamp gives one or the other.
#define CLR_DEFINE_CLAMP(name, form, type)                                                \
  CLR_INLINE type name(CLR_CONTEXT, uint chain, uint site, type x, type low, type high) { \
    if (!CLR_ARITHMETIC) return clamp(x, low, high);                                      \
    CLR_UNDEFINED(form, low > high);                                                      \
    return low > high ? (clr_unspecified(clr, site) ? low : high) : clamp(x, low, high);  \
  }

#define CLR_DEFINE_SMOOTHSTEP(name, form, type)                                                       \
  CLR_INLINE type name(CLR_CONTEXT, uint chain, uint site, type low, type high, type x) {             \
    if (!CLR_ARITHMETIC) return smoothstep(low, high, x);                                             \
    CLR_UNDEFINED(form, low >= high);                                                                 \
    return low >= high ? (clr_unspecified(clr, site) ? (type)1 : (type)0) : smoothstep(low, high, x); \
  }

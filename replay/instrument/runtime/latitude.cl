// Takes the latitude that OpenCL gives a device: the results at the varied sites move as far as is allowed, for the
// kinds that the run names. The run's fill is a seed. The first four seeds move every result one way, the next four
// choose a way for each site, and the rest for each value.

CLR_INLINE bool clr_is_loose(CLR_CONTEXT, uint site, uint kinds) {
  return clr->latitude & kinds && site >= clr->first_varied && site < clr->end_of_varied;
}

CLR_INLINE uint clr_seed(CLR_CONTEXT) { return clr->fill & 0xff; }
CLR_INLINE uint clr_salt(CLR_CONTEXT, uint site) { return (site * 0x9e3779b1 ^ clr->fill) * 0x85ebca6b >> 7 | 1; }

CLR_INLINE int clr_direction(CLR_CONTEXT, uint site) {
  return (clr_seed(clr) ^ (clr_seed(clr) >= 4 ? clr_salt(clr, site) >> 20 : 0)) & 1 ? -1 : 1;
}

// Two devices may each be off by the bound, in opposite directions. Small steps meet what a test for equality needs.
CLR_INLINE int clr_steps(CLR_CONTEXT, uint site, uint ulps) {
  return clr_direction(clr, site) * (int)(clr_seed(clr) & 2 ? 1 + (clr_seed(clr) >> 2 & 1) : 2 * ulps);
}

CLR_INLINE int clr_any_value(CLR_CONTEXT) { return (clr_seed(clr) & 1 ? -1 : 1) * (clr_seed(clr) & 2 ? 0 : 12345); }

#define CLR_EPSILON_half 0x1p-10f
#define CLR_EPSILON_float 0x1p-23f
#define CLR_EPSILON_double 0x1p-52f
// A device with doubles has to keep their denormals.
#define CLR_FLUSHED_BELOW_half 0x1p-14f
#define CLR_FLUSHED_BELOW_float 0x1p-126f
#define CLR_FLUSHED_BELOW_double 0

// `bits` is the unsigned type of the same shape, and `bit` that of a lane. An operation may return any NaN.
#define CLR_DEFINE_LOOSE(name, type, lane, bits, bit)                                                             \
  CLR_INLINE type name(CLR_CONTEXT, uint site, uint kinds, uint ulps, type x) {                                   \
    if (clr_is_loose(clr, site, kinds & (clr_inexact | clr_fused | clr_unbounded | clr_rounded))) {               \
      bit steps = (bit)clr_steps(clr, site, clr->latitude & kinds & clr_unbounded ? 8192 : ulps);                 \
      bits turned = (bits)(as_##bits(x) * (bit)(clr_salt(clr, site) & 0x3fff)) >> 13 & (bit)(clr_seed(clr) >= 8); \
      type moved = as_##type((bits)(as_##bits(x) + steps - turned * (bit)(steps + steps)));                       \
      x = isnormal(x) & isnormal(moved) ? moved : x;                                                              \
    }                                                                                                             \
    if (clr_is_loose(clr, site, kinds & clr_flushed)) x = fabs(x) < (lane)CLR_FLUSHED_BELOW_##lane ? (type)0 : x; \
    if (clr_is_loose(clr, site, kinds & clr_undefined))                                                           \
      x = isnan(x) ? as_##type((bits)(as_##bits(x) ^ (bit)((bit)1 << (8 * sizeof(bit) - 1) | (bit)0xff))) : x;    \
    return x;                                                                                                     \
  }

#define CLR_OVERFLOWS_add(lane) (((a ^ r) & (b ^ r)) < 0)
#define CLR_OVERFLOWS_subtract(lane) (((a ^ b) & (a ^ r)) < 0)
#define CLR_OVERFLOWS_multiply(lane) (mul_hi(a, b) != r >> (8 * sizeof(lane) - 1))
#define CLR_DEFINE_OVERFLOW(name, type, lane, operation, sign)                           \
  CLR_INLINE type name(CLR_CONTEXT, uint site, type a, type b) {                         \
    type r = as_##type(as_u##type(a) sign as_u##type(b));                                \
    if (!clr_is_loose(clr, site, clr_overflowing)) return r;                             \
    return CLR_OVERFLOWS_##operation(lane) ? r ^ (lane)(clr_seed(clr) & 1 ? 1 : -1) : r; \
  }

// The rules that the table of latitude names. Each gives the result `r` anew, from the operands `a` to `d`. `T` is the
// type of the result, and `L` that of a lane.
#define CLR_IN_ANY_LANE(test) any(-((test)&1))
#define CLR_OPEN(site, T, r, test) \
  (clr_is_loose(clr, site, clr_undefined) && CLR_IN_ANY_LANE(test) ? (T)clr_any_value(clr) : r)
#define CLR_EITHER(site, T, r, a, b, test) \
  (clr_is_loose(clr, site, clr_undefined) ? ((test) ? (clr_seed(clr) & 1 ? (T)(a) : (T)(b)) : r) : r)
#define CLR_WITHIN(site, kinds, T, L, r, error)                                                 \
  (clr_is_loose(clr, site, kinds)                                                               \
       ? r + (T)((L)(clr_seed(clr) & 2 ? 0.01f : 1.0f) * (L)clr_direction(clr, site) * (error)) \
       : r)

#define CLR_RULE_extremum(site, T, L, r, a, b, c, d) \
  CLR_EITHER(site, T, r, a, b, !isfinite((T)(a)) | !isfinite((T)(b)) | ((T)(a) == (T)(b)))
#define CLR_RULE_either_zero(site, T, L, r, a, b, c, d) CLR_EITHER(site, T, r, a, b, (T)(a) == (T)(b))
#define CLR_RULE_mad(site, T, L, r, a, b, c, d) CLR_WITHIN(site, clr_fused, T, L, r, fabs(a* b) * (L)CLR_EPSILON_##L)
#define CLR_RULE_products(site, T, L, r, a, b, c, d) \
  CLR_WITHIN(site, clr_inexact, T, L, r, fmax(dot(a, a), dot(b, b)) * (L)(4 * CLR_EPSILON_##L))
#define CLR_RULE_mix(site, T, L, r, a, b, c, d)                                                     \
  (r = CLR_WITHIN(site, clr_inexact, T, L, r, (L)1e-3f + (fabs(a) + fabs(b)) * (L)CLR_EPSILON_##L), \
   CLR_OPEN(site, T, r, !((c >= (L)0) & (c <= (L)1))))
#define CLR_RULE_smoothstep(site, T, L, r, a, b, c, d) \
  (r = CLR_WITHIN(site, clr_inexact, T, L, r, (L)1e-5f), CLR_OPEN(site, T, r, isnan((T)(a) + (T)(b) + c)))
#define CLR_RULE_near_zero(site, T, L, r, a, b, c, d) CLR_WITHIN(site, clr_unbounded, T, L, r, (L)0x1p-11f)
#define CLR_RULE_small_angle(site, T, L, r, a, b, c, d) CLR_OPEN(site, T, r, fabs(a) > 0x1p16f)
#define CLR_RULE_positive_base(site, T, L, r, a, b, c, d) CLR_OPEN(site, T, r, a < 0.0f)
#define CLR_RULE_squares_fit(site, T, L, r, a, b, c, d) \
  CLR_OPEN(site, T, r, CLR_IN_ANY_LANE(a != 0.0f) && !isnormal(dot(a, a)))
#define CLR_RULE_has_exponent(site, T, L, r, a, b, c, d) CLR_OPEN(site, T, r, (a == 0) | isnan(a))
#define CLR_RULE_cosine_too(site, T, L, r, a, b, c, d) \
  (*b = CLR_WITHIN(site, clr_inexact, T, L, *b, *b * (L)(8 * CLR_EPSILON_##L)), r)
#define CLR_RULE_short_quotient(site, T, L, r, a, b, c, d) \
  (*c ^= clr_is_loose(clr, site, clr_undefined) && CLR_IN_ANY_LANE(fabs(a) >= fabs(b) * (L)127) ? 128 : 0, r)
#define CLR_RULE_sign_at_pole(site, T, L, r, a, b, c, d) \
  (*b ^= clr_is_loose(clr, site, clr_undefined) && CLR_IN_ANY_LANE(!isfinite(r)) ? 1 : 0, r)
#define CLR_RULE_inserted_field(site, T, L, r, a, b, c, d) CLR_OPEN(site, T, r, (ulong)c + d > 8 * sizeof(L))
#define CLR_RULE_extracted_field(site, T, L, r, a, b, c, d) CLR_OPEN(site, T, r, (ulong)b + c > 8 * sizeof(L))

#if CLR_IMAGES
// A pixel's type has to be that of the function: 0 for floats, 1 for signed and 2 for unsigned integers.
CLR_INLINE bool clr_mismatches(int format, uint wanted) {
  bool is_signed = format >= CLK_SIGNED_INT8 && format <= CLK_SIGNED_INT32;
  bool is_unsigned = format >= CLK_UNSIGNED_INT8 && format <= CLK_UNSIGNED_INT32;
  return wanted != (is_signed ? 1 : is_unsigned ? 2 : 0);
}

CLR_INLINE bool clr_missamples(CLR_SPAN sampler, bool by_integers, uint wanted) {
  bool repeats = sampler->base >= clr_sampler_repeats;
  return (repeats && !sampler->readable) || (sampler->writable && (wanted != 0 || by_integers)) ||
         (by_integers && sampler->readable);
}

// Only the nearest pixel to a coordinate in pixels is exact. Hardware keeps some eight bits of a filter's weights.
CLR_INLINE float clr_coordinate_error(CLR_CONTEXT, uint site, CLR_SPAN image, CLR_SPAN sampler) {
  if (!clr_is_loose(clr, site, clr_inexact) || !(sampler->readable | sampler->writable)) return 0;
  return clr_direction(clr, site) * 0x1p-7f / (sampler->readable ? (float)max(image->base, image->readable) : 1.0f);
}
#endif

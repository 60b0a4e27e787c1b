// The device's half of a watched kernel. A watch has no branch, since another flow of control can cure a miscompile.

// Inlining leaves instructions that Oclgrind does not know.
#if CLR_UNOPTIMISED
#define CLR_INLINE static
#else
#define CLR_INLINE static inline __attribute__((always_inline))
#endif

typedef struct {
  __global uint* area;
  __global const uint* forced;
  long at;  // In words, from the start of the window.
  uint window;
  uint forced_words;
  long turns_to_go;  // Until the execution whose parts are wanted.
  ulong steps;
  uint shift;
  bool keeps_ends;
} clr_state;

#define CLR_CONTEXT __private clr_state* clr
#define CLR_PARAMETERS __global uint *clr_log, __global const uint *clr_forced, __global const ulong *clr_plan
#define CLR_PART(word) (CLR_SITES + word)

// The work-items that are not watched share one more area, whose window is empty.
CLR_INLINE void clr_enter(CLR_CONTEXT, CLR_PARAMETERS) {
  __global const ulong* extent = clr_plan + clr_plan_extent;
  ulong x = get_global_id(0) - clr_plan[clr_plan_origin];
  ulong y = get_global_id(1) - clr_plan[clr_plan_origin + 1];
  ulong z = get_global_id(2) - clr_plan[clr_plan_origin + 2];
  bool is_watched = (x < extent[0]) & (y < extent[1]) & (z < extent[2]);
  ulong item = is_watched ? (z * extent[1] + y) * extent[0] + x : extent[0] * extent[1] * extent[2];
  clr->area = clr_log + item * clr_plan[clr_plan_area];
  clr->forced = clr_forced + item * clr_plan[clr_plan_forced_area];
  clr->at = -(long)clr_plan[clr_plan_items + 2 * item];
  clr->window = (uint)clr_plan[clr_plan_window] * is_watched;
  clr->forced_words = (uint)clr_plan[clr_plan_items + 2 * item + 1];
  clr->turns_to_go = (long)clr_plan[clr_plan_turn] + 1;
  clr->steps = 0;
  clr->shift = (uint)clr_plan[clr_plan_shift];
  clr->keeps_ends = clr_plan[clr_plan_keeps_ends];
}

#define CLR_ENTER               \
  clr_state clr_own_state;      \
  CLR_CONTEXT = &clr_own_state; \
  clr_enter(clr, clr_log, clr_forced, clr_plan);

CLR_INLINE void clr_put_long(__global uint* to, ulong value) {
  to[0] = (uint)value;
  to[1] = (uint)(value >> 32);
}

CLR_INLINE void clr_name_memory(CLR_CONTEXT, uint memory, ulong address) {
  clr_put_long(clr->area + clr_header_addresses + 2 * memory, address);
}

CLR_INLINE void clr_take_turn(CLR_CONTEXT) { --clr->turns_to_go; }

#if CLR_SURVEYS
// Before the window, each site counts its executions, and may keep its first and last ones. From there on, each
// stretch of steps is summed up: by a hash of all, a hash of the path and the integers, and two sums of the floats.
static __attribute__((noinline)) void clr_survey(CLR_CONTEXT, uint site, uint how, __private uint* words, uint count,
                                                 float sum) {
  if (clr->window == 0) return;
  __global uint* counts = clr->area + CLR_HEADER + clr_dump_words;
  __global uint* rest = counts + 2 * CLR_SITES;
  clr_put_long(clr->area + clr_surveyed_words, clr->at + count + 1);
  clr->steps += !(how & clr_is_internal);
  if (clr->at < 0) {
    ulong turn = upsample(counts[2 * site + 1], counts[2 * site]);
    clr_put_long(counts + 2 * site, turn + 1);
    if (!clr->keeps_ends) return;
    uint slot = turn < clr_first_turns ? (uint)turn : clr_first_turns + (uint)turn % clr_last_turns;
    __global uint* end = rest + (site * (clr_first_turns + clr_last_turns) + slot) * CLR_END_WORDS;
    clr_put_long(end, 2 * clr->steps + !!(how & clr_is_internal));
    for (uint word = 0; word < count; ++word) end[2 + word] = words[word];
  } else if (2 * CLR_SITES + ((clr->at >> clr->shift) + 1) * clr_digest_words <= clr->window) {
    __global uint* digest = rest + (clr->at >> clr->shift) * clr_digest_words;
    uint hash = site + 1;
    for (uint word = 0; word < count && (how & (clr_is_whole | clr_is_float)); ++word)
      hash = rotate(hash * 0x9e3779b1, 13u) + words[word];
    digest[0] = rotate(digest[0] * 0x85ebca6b, 13u) + hash;
    digest[1] = rotate(digest[1] * 0x85ebca6b, 13u) + (how & clr_is_whole ? hash : site + 1);
    if (how & clr_is_float) {
      bool is_finite = (as_uint(sum) & 0x7f800000) != 0x7f800000;
      digest[1] += !is_finite;
      digest[2] = as_uint(as_float(digest[2]) + (is_finite ? sum : 0));
      digest[3] = as_uint(as_float(digest[3]) + fabs(sum));
    }
  }
}
#endif

// Starts the record of a step, and returns the place for its value. All that lies outside the window goes to one place
// behind it. It is not compared with the window, since PoCL miscompiles the long vectors of booleans that it makes of
// hundreds of such tests.
CLR_INLINE __global uint* clr_record(CLR_CONTEXT, uint site) {
  ulong place = CLR_HEADER + clr_dump_words + min((ulong)clr->at, (ulong)clr->window + clr_dump_words);
  if (site >= CLR_SITES) place = clr->turns_to_go == 0 ? CLR_FIRST_PART + site - CLR_SITES : CLR_HEADER;
  __global uint* record = clr->area + place;
  record[0] = clr_tag_mark | site;
  return record + 1;
}

#if CLR_SURVEYS
#define CLR_LOG(site, how, words, count, sum) clr_survey(clr, site, how, words, count, sum);
#else
#define CLR_LOG(site, how, words, count, sum)        \
  __global uint* clr_logged = clr_record(clr, site); \
  _Pragma("unroll") for (int clr_word = 0; clr_word < count; ++clr_word) clr_logged[clr_word] = words[clr_word];
#endif

#define CLR_FORCE(site, words, count)                                                               \
  ulong clr_end = clr->at + 1;                                                                      \
  ulong clr_within = min(clr_end, (ulong)clr->forced_words);                                        \
  __global const uint* clr_given = clr->forced + CLR_FIRST_PART + clr_dump_words - 1 + clr_within;  \
  uint clr_due = -(uint)(((clr_given[0] ^ (clr_tag_mark | (site))) | (clr_end - clr_within)) == 0); \
  _Pragma("unroll") for (int clr_word = 0; clr_word < count; ++clr_word) words[clr_word] =          \
      (words[clr_word] & ~clr_due) | (clr_given[1 + clr_word] & clr_due);

// A value is logged as the work-item has computed it, and only then forced. As a function this would have loops of
// unknown length, which compilers unroll at great cost before they inline it.
#define CLR_NOTE(site, how, words, count, sum)     \
  {                                                \
    CLR_LOG(site, how, words, count, sum)          \
    if (CLR_FORCES && ((how)&clr_can_be_forced)) { \
      CLR_FORCE(site, words, count)                \
    }                                              \
    if ((site) < CLR_SITES) clr->at += count + 1;  \
  }

CLR_INLINE void clr_pass(CLR_CONTEXT, uint site) {
  uint nothing[1] = {0};
  CLR_NOTE(site, 0, nothing, 0, 0)
}

CLR_INLINE void clr_pass_barrier(CLR_CONTEXT, uint site) {
  clr->area[clr->at < 0 ? clr_barriers_before_window : clr_barriers_since] += 1;
  clr_pass(clr, site);
}

#define CLR_DEFINE_SEE(name, type, lane, lanes, count)                              \
  CLR_INLINE type name(CLR_CONTEXT, uint site, uint how, type value) {              \
    union {                                                                         \
      uint words[(sizeof(type) + 3) / 4];                                           \
      type whole;                                                                   \
      lane parts[lanes];                                                            \
    } bits = {{0}};                                                                 \
    bits.whole = value;                                                             \
    float sum = 0;                                                                  \
    if (CLR_SURVEYS) {                                                              \
      for (uint index = 0; index < lanes; ++index) sum += (float)bits.parts[index]; \
    }                                                                               \
    CLR_NOTE(site, how, bits.words, count, sum)                                     \
    return CLR_FORCES ? bits.whole : value;                                         \
  }

// What each work-item carries through its functions. The prologue has defined the CLR_ macros that choose a variant.

// Inlining leaves instructions that Oclgrind does not know.
#if CLR_UNOPTIMISED
#define CLR_INLINE static
#else
#define CLR_INLINE static inline __attribute__((always_inline))
#endif
#define CLR_APART static __attribute__((noinline))
// In a variant with details, the code of a probe is shared, which keeps the build short.
#if CLR_DETAILED
#define CLR_PROBE CLR_APART
#else
#define CLR_PROBE CLR_INLINE
#endif
#define CLR_BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define CLR_POINTER_TYPE(pointer) __typeof__(1 ? (pointer) : 0)

// In OpenCL C 3.0 libclang always has a generic space. On a device without one, such pointers are private.
#if CLR_GENERIC && \
    (__OPENCL_C_VERSION__ < 300 || defined(__opencl_c_generic_address_space) || defined(__NV_CL_C_VERSION))
#define CLR_USES_GENERIC
#endif
// Converting a pointer to the generic space may change its number, so all numbers are taken in that space.
#ifdef CLR_USES_GENERIC
#define CLR_ADDRESS(pointer) ((ulong)(size_t)(const volatile void*)(pointer))
#else
#define CLR_ADDRESS(pointer) ((ulong)(size_t)(pointer))
#endif
#define CLR_CONSTANT_ADDRESS(pointer) ((ulong)(size_t)(pointer))
// Calls a macro with each space's name, qualifier, number and way to take an address.
// clang-format off
#define CLR_EACH_SPACE(each)                                        \
  each(global, __global, clr_in_global, CLR_ADDRESS)                \
  each(constant, __constant, clr_in_constant, CLR_CONSTANT_ADDRESS) \
  each(local, __local, clr_in_local, CLR_ADDRESS)                   \
  each(private, __private, clr_in_private, CLR_ADDRESS)             \
  each(generic, , clr_in_generic, CLR_ADDRESS)
// clang-format on

// What a pointer may reach. An image has its extent in the first three fields, and its axis of layers in the fourth.
typedef struct {
  ulong base, readable, writable;
  ulong origin;  // Where its object starts. Alignment and cells are counted from there.
  ulong cell;    // The shadow of the origin.
  uint shift;    // The logarithm of the bytes that one cell stands for.
  uint object, space;
} clr_span;

// An index that was beyond its array, on its way to the access that it belongs to.
typedef struct {
  long index;
  uint length;  // Zero if there was none.
} clr_stray;

// How a work-item signs the shadow of one space. A word there is an epoch, a party and the kinds of access.
typedef struct {
  uint tag, party_mask;
  uint barrier_step, sub_group_step;  // What each barrier adds to the tag.
  uint copy_tag;                      // Zero where copies are not told from their group.
  uint barriers, sub_group_barriers;
} clr_clock;

typedef struct {
  __global uint* log;
  __global const uint* input;
  __global uint* shadow;
  __local uint* local_shadow;
  __local uint* ballots;
  // Where a bad access goes instead.
  __global uchar* global_spare;
  __local uchar* local_spare;
  __private uchar* private_spare;
  // The cells that have a shadow in this run, and those of this group's local memory.
  ulong first_cell, cells, local_cell;
  uint level, fill, first_varied, end_of_varied, direction, kept_site, log_room, latitude;
  uint flags, item, group, local_id, local_size, sub_group, waits, overtime;
  clr_clock global_clock, local_clock;
  clr_stray no_stray;
#if CLR_VOTES
  uint round, parted_at, region;
  bool is_ghost, is_halted;
#endif
#if CLR_SIGNALS
  struct ClrRecord fence, load;  // The last fence that releases, and the last atomic load.
  bool load_is_pending;
#endif
#if CLR_KNOWN_SPANS
  clr_span known[CLR_KNOWN_SPANS];
#endif
} clr_state;

#define CLR_CONTEXT __private clr_state* clr
#define CLR_SPAN __private const clr_span*

#if CLR_SLICED
// The launch is some groups of a larger one, side by side along the first axis.
CLR_INLINE size_t clr_sliced_group(__global const uint* input, uint axis) {
  return axis < 3 ? input[clr_input_groups + 3 * get_group_id(0) + axis] : 0;
}
CLR_INLINE size_t clr_sliced_size(__global const uint* input, uint axis) {
  return axis < 3 ? input[clr_input_whole_size + axis] : 1;
}
CLR_INLINE size_t clr_sliced_groups(__global const uint* input, uint axis) {
  return clr_sliced_size(input, axis) / get_local_size(axis);
}
CLR_INLINE size_t clr_sliced_offset(__global const uint* input, uint axis) {
  return axis < 3 ? input[clr_input_whole_offset + axis] : 0;
}
CLR_INLINE size_t clr_sliced_id(__global const uint* input, uint axis) {
  return clr_sliced_offset(input, axis) + clr_sliced_group(input, axis) * get_local_size(axis) + get_local_id(axis);
}
CLR_INLINE size_t clr_running_group(void) { return get_group_id(0); }
#define get_group_id(axis) clr_sliced_group(clr->input, axis)
#define get_num_groups(axis) clr_sliced_groups(clr->input, axis)
#define get_global_size(axis) clr_sliced_size(clr->input, axis)
#define get_global_offset(axis) clr_sliced_offset(clr->input, axis)
#define get_global_id(axis) clr_sliced_id(clr->input, axis)
#define get_global_linear_id() ((size_t)clr->item)
#else
#define clr_running_group() clr->group
#endif

CLR_INLINE clr_span clr_empty_span(uint object) {
  clr_span span = {0, 0, 0, 0, 0, clr_unshadowed, object, clr_in_generic};
  return span;
}

CLR_INLINE uint clr_site_marks(CLR_CONTEXT, uint site) { return CLR_DETAILED ? clr->input[clr_input_marks + site] : 0; }

CLR_INLINE uint clr_object_marks(CLR_CONTEXT, uint object) {
  return clr->input[clr_input_marks + CLR_SITES + min(object, (uint)CLR_OBJECTS - 1)];
}

CLR_INLINE bool clr_is_ghost(CLR_CONTEXT) {
#if CLR_VOTES
  return clr->is_ghost;
#else
  return false;
#endif
}

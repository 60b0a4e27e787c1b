// The probes round loads and stores. Each returns the pointer, or spare memory if the access must not be made.

static __constant ulong16 clr_constant_spare[CLR_SPARE_constant / 128] = {(ulong16)0};

// A global load finds zeros, which no store reaches.
#define CLR_SPARE_IN_global (clr->global_spare + (how & (clr_write | clr_atomic_write) ? CLR_SPARE_global : 0))
#define CLR_SPARE_IN_constant clr_constant_spare
#define CLR_SPARE_IN_local clr->local_spare
#define CLR_SPARE_IN_private clr->private_spare
// An atomic operation cannot be made on private memory.
#ifdef CLR_USES_GENERIC
#define CLR_SPARE_IN_generic CLR_SPARE_IN_global
#else
#define CLR_SPARE_IN_generic CLR_SPARE_IN_private
#endif

CLR_INLINE long clr_index(long index, uint length, __private clr_stray* stray) {
  bool fits = (ulong)index < length;
  stray->index = fits ? stray->index : index;
  stray->length = fits ? stray->length : length;
  return fits ? index : 0;
}

CLR_INLINE ulong clr_room(CLR_SPAN span, uint how) {
  if (!(how & (clr_write | clr_atomic_write))) return span->readable;
  return how & (clr_read | clr_atomic_read) ? min(span->readable, span->writable) : span->writable;
}

CLR_INLINE bool clr_fits(CLR_SPAN span, ulong address, ulong size, uint alignment, uint how) {
  ulong room = clr_room(span, how);
  ulong starts = room >= size ? room - size + 1 : 0;
  return (address - span->base < starts) & (((uint)(address - span->origin) & (alignment - 1)) == 0);
}

// For an access that the checks of its indices settle.
CLR_INLINE bool clr_indices_fit(CLR_CONTEXT, uint chain, uint site, __private clr_stray* stray, uint object, uint how) {
  bool fits = stray->length == 0;
#if CLR_DETAILED
  if (CLR_IS_IN_FOCUS(site) && !fits && !clr_is_ghost(clr))
    clr_report_overrun(clr, chain, site, object, how, clr_beyond_array, stray->index, stray->length);
#endif
  clr->flags |= fits || (CLR_DETAILED && clr_is_ghost(clr)) ? 0 : clr_saw_overrun;
  stray->length = 0;
  return fits;
}

// A stray index is named before the address that it has led to.
CLR_INLINE void clr_note_misfit(CLR_CONTEXT, uint chain, uint site, CLR_SPAN span, clr_stray stray, ulong address,
                                ulong size, uint how) {
#if CLR_DETAILED
  ulong room = max(span->readable, span->writable);
  bool is_inside = room >= size && address - span->base <= room - size;
  uint reason = !is_inside ? clr_beyond_object : clr_room(span, how) == 0 ? clr_forbidden : clr_misaligned;
  ulong offset = address - (reason == clr_misaligned ? span->origin : span->base);
  clr_report_overrun(clr, chain, site, span->object, how, stray.length ? clr_beyond_array : reason,
                     stray.length ? stray.index : offset, stray.length ? stray.length : room);
#endif
  clr->flags |= clr_saw_overrun;
}

CLR_PROBE bool clr_allows(CLR_CONTEXT, uint chain, uint site, CLR_SPAN known, __private clr_stray* stray, ulong address,
                          uint space, uint size, uint alignment, uint how, uint value) {
  clr_span span = clr_resolve(clr, known, address, size, space);
  if (space != clr_in_generic) span.space = space;
  bool fits = clr_fits(&span, address, size, alignment, how) & (stray->length == 0);
#if CLR_DETAILED
  if (CLR_IS_IN_FOCUS(site) && !fits && !clr_is_ghost(clr))
    clr_note_misfit(clr, chain, site, &span, *stray, address, size, how);
#endif
  clr->flags |= fits || (CLR_DETAILED && clr_is_ghost(clr)) ? 0 : clr_saw_overrun;
  stray->length = 0;
  bool is_allowed = fits & !clr_is_ghost(clr);
  if (!is_allowed || space == clr_in_private || space == clr_in_constant) return is_allowed;
#if CLR_SIGNALS
  bool signals = clr->level == clr_history && how & (clr_atomic_read | clr_atomic_write);
  if (signals && clr_spins(clr, site, address)) return true;
  clr_log_pending_load(clr);
#endif
  clr_use(clr, chain, site, &span, address - span.origin, size, how, value);
#if CLR_SIGNALS
  if (signals) clr_signal(clr, chain, site, address, span.space, how);
#endif
  return true;
}

#if CLR_FINDS_FILL
// Reports a load from a followed object that finds a whole lane as the fill left it. If the run keeps the fill for
// another site only, the load is to find zeros there.
#define CLR_DEFINE_FINDING(name, space, number, address_of)                                                            \
  CLR_APART space void* clr_find_fill_##name(CLR_CONTEXT, uint chain, uint site, CLR_SPAN known, space uchar* bytes,   \
                                             uint size, uint how) {                                                    \
    uint object = clr_resolve(clr, known, address_of(bytes), size, number).object;                                     \
    if (!(how & (clr_read | clr_atomic_read)) || !(clr_object_marks(clr, object) & clr_is_followed)) return bytes;     \
    uint lane = min(size, 1u << (how >> clr_lane_size_at & 7));                                                        \
    bool is_found = false;                                                                                             \
    for (uint start = 0; start + lane <= size; start += lane) {                                                        \
      bool is_fill = clr_how_of_lane(how, start / lane);                                                               \
      for (uint at = start; at < start + lane; ++at) is_fill &= bytes[at] == (clr->fill & 0xff);                       \
      is_found |= is_fill;                                                                                             \
    }                                                                                                                  \
    if (!is_found) return bytes;                                                                                       \
    clr_report_site(clr, chain, site, clr_slot_fill, object, how);                                                     \
    bool is_kept = clr->kept_site == clr_every_site || clr->kept_site == site || how & (clr_write | clr_atomic_write); \
    return is_kept ? (space void*)bytes : (space void*)(CLR_SPARE_IN_##name);                                          \
  }
CLR_INLINE bool clr_how_of_lane(uint how, uint lane) {
  return !(how >> clr_lanes_at) || how >> clr_lanes_at >> lane & 1;
}
CLR_EACH_SPACE(CLR_DEFINE_FINDING)
#define CLR_ALLOWED(name, space) clr_find_fill_##name(clr, chain, site, span, (space uchar*)pointer, size, how)
#else
#define CLR_ALLOWED(name, space) (space void*)pointer
#endif

#define CLR_DEFINE_ACCESSES(name, space, number, address_of)                                                           \
  CLR_INLINE space void* clr_at_##name(CLR_CONTEXT, uint chain, uint site, const volatile space void* pointer,         \
                                       CLR_SPAN span, __private clr_stray* stray, uint size, uint alignment, uint how, \
                                       uint value) {                                                                   \
    return clr_allows(clr, chain, site, span, stray, address_of(pointer), number, size, alignment, how, value)         \
               ? CLR_ALLOWED(name, space)                                                                              \
               : (space void*)(CLR_SPARE_IN_##name);                                                                   \
  }                                                                                                                    \
  CLR_INLINE space void* clr_element_##name(CLR_CONTEXT, uint chain, uint site, const volatile space void* pointer,    \
                                            __private clr_stray* stray, uint object, uint how) {                       \
    return clr_indices_fit(clr, chain, site, stray, object, how) ? (space void*)pointer                                \
                                                                 : (space void*)(CLR_SPARE_IN_##name);                 \
  }
CLR_EACH_SPACE(CLR_DEFINE_ACCESSES)

CLR_INLINE long clr_lane(CLR_CONTEXT, uint chain, uint site, long index, uint lanes, uint how) {
  clr_stray stray = {0, 0};
  index = clr_index(index, lanes, &stray);
  clr_indices_fit(clr, chain, site, &stray, clr_no_object, how);
  return index;
}

// Zeros from spare memory can make a search endless, so after a fault a work-item's loops are cut short.
CLR_INLINE bool clr_goes_on(CLR_CONTEXT) {
  return !(clr->flags & (clr_saw_overrun | clr_saw_disagreement)) || ++clr->overtime < 100000;
}

#if CLR_IMAGES
// Intel's CPU runtime garbles a vector of three that is passed to a function which it does not inline.
#define clr_has_pixel(clr, chain, site, image, at, how, value) \
  clr_has_xyz(clr, chain, site, image, (at).x, (at).y, (at).z, how, value)
CLR_PROBE bool clr_has_xyz(CLR_CONTEXT, uint chain, uint site, CLR_SPAN image, int x, int y, int z, uint how,
                           uint value) {
  int3 at = (int3)(x, y, z);
  uint3 extent = (uint3)((uint)image->base, (uint)image->readable, (uint)image->writable);
  // A read's layer is always clamped.
  if (how & clr_read && image->origin == 1) at.y = 0;
  if (how & clr_read && image->origin == 2) at.z = 0;
  bool misses_x = (uint)at.x >= extent.x;
  bool misses_y = (uint)at.y >= extent.y;
  bool fits = !misses_x & !misses_y & ((uint)at.z < extent.z);
  if (clr_is_ghost(clr)) return false;
#if CLR_DETAILED
  if (!fits)
    clr_report_overrun(clr, chain, site, image->object, how,
                       clr_beyond_image + (misses_x   ? 0
                                           : misses_y ? 1
                                                      : 2),
                       (long)(misses_x   ? at.x
                              : misses_y ? at.y
                                         : at.z),
                       misses_x   ? extent.x
                       : misses_y ? extent.y
                                  : extent.z);
#endif
  clr->flags |= fits ? 0 : clr_saw_overrun;
  if (fits) clr_use(clr, chain, site, image, ((ulong)at.z * extent.y + at.y) * extent.x + at.x, 1, how, value);
  return fits;
}

CLR_INLINE bool clr_has_sample(CLR_CONTEXT, uint chain, uint site, CLR_SPAN image, CLR_SPAN sampler, float3 at) {
  if (sampler->readable) at *= (float3)((float)image->base, (float)image->readable, (float)image->writable);
  return sampler->base || clr_has_pixel(clr, chain, site, image, convert_int3_sat(floor(at)), clr_read, 0);
}
#endif

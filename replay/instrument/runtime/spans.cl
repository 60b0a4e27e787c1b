// Making spans, and finding the one for a pointer that has come out of memory.

// `slot` is where the object is listed for such a search, and negative if no stored pointer can point into it.
CLR_INLINE void clr_publish(CLR_CONTEXT, CLR_SPAN span, int slot) {
#if CLR_KNOWN_SPANS
  if (slot >= 0) clr->known[slot] = *span;
#endif
}

// `sizes` has how far into its memory the argument points, the bytes that may be read and written, and the first cell.
CLR_INLINE clr_span clr_argument(CLR_CONTEXT, ulong address, ulong4 sizes, uint space, uint object, uint shift,
                                 int slot) {
  clr_span span = {address - sizes.x, sizes.y, sizes.z, address - sizes.x, sizes.w, shift, object, space};
  clr_publish(clr, &span, slot);
  return span;
}

CLR_INLINE clr_span clr_image(ulong4 extent, ulong cell, uint object, uint shift) {
  clr_span span = {extent.x, extent.y, extent.z, extent.w, cell, shift, object, clr_in_global};
  return span;
}

CLR_INLINE clr_span clr_sampler(ulong bits) {
  clr_span span = {bits & clr_sampler_addressing, bits & clr_sampler_normalised, bits & clr_sampler_linear};
  return span;
}

// Each of these sets a span, and passes the pointer on.
#define CLR_DEFINE_SPANS(name, space, number, address_of)                                                             \
  CLR_INLINE space void* clr_bind_##name(const volatile space void* pointer, __private clr_span* to, CLR_SPAN from) { \
    *to = *from;                                                                                                      \
    return (space void*)pointer;                                                                                      \
  }                                                                                                                   \
  CLR_INLINE space void* clr_whole_##name(CLR_CONTEXT, const volatile space void* pointer, __private clr_span* to,    \
                                          ulong size, uint object, uint shift, int slot, uint cell) {                 \
    *to = clr_argument(clr, address_of(pointer), (ulong4)(0, size, size, cell), number, object, shift, slot);         \
    return (space void*)pointer;                                                                                      \
  }                                                                                                                   \
  CLR_INLINE space void* clr_member_##name(const volatile space void* pointer, __private clr_span* to, CLR_SPAN from, \
                                           ulong size) {                                                              \
    *to = *from;                                                                                                      \
    ulong room = max(to->readable, to->writable);                                                                     \
    if (room >= size && address_of(pointer) - to->base <= room - size) {                                              \
      to->base = address_of(pointer);                                                                                 \
      to->readable = min(to->readable, size);                                                                         \
      to->writable = min(to->writable, size);                                                                         \
    }                                                                                                                 \
    return (space void*)pointer;                                                                                      \
  }
CLR_EACH_SPACE(CLR_DEFINE_SPANS)

#if CLR_LOOKUPS
// A variable whose function has returned is still listed, so a span that holds all of the access is preferred.
CLR_INLINE void clr_consider(__private clr_span* found, CLR_SPAN span, ulong address, ulong size) {
  ulong room = max(span->readable, span->writable);
  if (address - span->base < room && (found->object == clr_no_object || address - span->base + size <= room))
    *found = *span;
}

static clr_span clr_look_up(CLR_CONTEXT, ulong address, ulong size, uint space) {
  clr_span found = clr_empty_span(clr_no_object);
#if CLR_KNOWN_SPANS
  for (uint slot = 0; slot < CLR_KNOWN_SPANS; ++slot) {
    uint its = clr->known[slot].space;
    if (its == space || (space == clr_in_generic && its != clr_in_constant))
      clr_consider(&found, &clr->known[slot], address, size);
  }
#endif
  if (space != clr_in_global && space != clr_in_generic) return found;
  __global const ulong* entry = (__global const ulong*)(clr->input + CLR_INPUT_ALLOCATIONS);
  for (uint index = 0; index < clr->input[clr_input_allocation_count]; ++index, entry += 4) {
    ulong base = CLR_ADDRESS((__global const void*)(size_t)entry[0]);
    clr_span span = {base,         entry[1], entry[2], base, entry[3], CLR_ALLOCATION_SHIFT, CLR_OBJECTS - 1 + index,
                     clr_in_global};
    clr_consider(&found, &span, address, size);
  }
  return found;
}
#endif

CLR_INLINE clr_span clr_resolve(CLR_CONTEXT, CLR_SPAN span, ulong address, ulong size, uint space) {
#if CLR_LOOKUPS
  if (span->object == clr_any_object) return clr_look_up(clr, address, size, space);
#endif
  return *span;
}

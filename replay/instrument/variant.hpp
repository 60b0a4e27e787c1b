// One instrumented source builds into several kernels, which a prologue of macros tells apart.
#pragma once

#include "replay/instrument/instrumented.hpp"

namespace clr {

/// Bounds are always checked, since that keeps the other probes safe.
struct Variant {
  bool races = false;
  bool votes = false;
  bool fills = false;
  bool arithmetic = false;
  bool detailed = false;  ///< It says where and who, and not only whether.
  bool finds_fill = false;
  bool shadow_is_local = false;  ///< For local memory.
  bool sliced = false;
  bool measures_groups = false;
  bool unoptimised = false;  ///< It is built with -cl-opt-disable.
  /// Zeros, or a group size that the compiler must leave registers for.
  Size3 required_group{};
  /// If there are any, the only sites whose accesses are reported and shadowed, which keeps a build short.
  std::vector<uint32_t> focus;
  /// For each object, the logarithm of the bytes that a cell of its shadow stands for, or clr_unshadowed.
  std::vector<uint32_t> shifts;
  /// Likewise the first cell of each local variable, among those of its group.
  std::vector<uint64_t> local_cells;

  auto operator<=>(const Variant&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.
};

/// What goes before each of the sources.
std::string prologue(const Instrumented& kernel, const Variant& variant);

/// The bytes of spare memory that take the place of a bad access in a space.
uint64_t spare_size(const Instrumented& kernel, AddressSpace space);
/// Where the table of allocations starts in the input, in words.
uint64_t allocations_word(const Instrumented& kernel);

}  // namespace clr

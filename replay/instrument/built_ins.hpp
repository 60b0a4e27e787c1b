// What the rewriter has to know of OpenCL C's built-in functions.
#pragma once

#include <cstdint>
#include <string>

namespace clr {

enum class Role : uint8_t {
  plain,         ///< Its result depends on its arguments alone. If one of them is a pointer, it is not known.
  global_query,  ///< Of the work-item in the launch.
  local_query,   ///< Of the work-item in its group or sub-group.
  group_query,
  barrier,
  sub_group_barrier,
  collective,  ///< All of the group must call it, and it orders no memory.
  fence,
  vector_load,
  vector_store,
  atomic,
  stores_through_last,
  copy,
  wait,
  image_read,
  image_write,
  passes_pointer,
  leaves_memory_alone,
  conversion,  ///< To an integer type, without saturation.
  mul24,
  clamp,
  smoothstep,
};

struct BuiltIn {
  Role role = Role::plain;
  uint32_t how = 0;         ///< For an atomic function or a fence.
  uint32_t lanes = 1;       ///< For a vector's load or store.
  bool is_aligned = false;  ///< vloada_half and vstorea_half.
  bool takes_expected = false;
  std::string rounding;  ///< For a conversion: the function that rounds as it does.

  bool gathers_group() const {
    return role == Role::barrier || role == Role::collective || role == Role::copy || role == Role::wait;
  }
};

BuiltIn built_in(std::string_view name);

}  // namespace clr

// Kernels with one fault each, which the data brings out in one work-item or one group. Every kernel has a correct twin
// that is given the same data: WRONG(a, b) is `a` in the one and `b` in the other.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace sample {

/// What a kernel gets as its third argument, `extra`. Unless it says otherwise, it has a word for each work-item and
/// one more.
enum class Extra : uint8_t {
  buffer,
  constant_table,  ///< Sixty-five words.
  local_words,     ///< One for each work-item of a group.
  read_only,
  write_only,
  sub_buffer,  ///< Of a buffer that goes on after it.
  svm,
  svm_pointer,  ///< It holds the address of such an allocation.
  usm,
  image,           ///< 64 by 64 pixels.
  unwritten,       ///< Its last word has no content.
  uploaded_aside,  ///< Another queue writes one group's words, and only the twin waits for that.
};

struct PlantedFault {
  std::string_view name;
  std::string_view cause;
  /// The lines of the fault end in "// here". KERNEL(parameter) starts a kernel that has `out`, `plan` and `extra`, and
  /// in which `i` is the global id, `l` the local id, `n` the global size, `one` is 1 in one work-item and `all` in its
  /// group.
  std::string_view source;
  Extra extra = Extra::buffer;
};

inline constexpr size_t planted_group = 64;
/// The work-item that the data picks out.
inline size_t planted_item(size_t items) { return items / 2 + 5; }

const std::vector<PlantedFault>& planted_faults();

}  // namespace sample

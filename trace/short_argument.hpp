#pragma once

#include <cstring>

#include "trace/commands.hpp"

namespace clr {

/// A SetArg that owns no memory, for the calls that come by the million.
struct ShortArgument {
  static constexpr size_t longest_value = 16;

  Id kernel = 0;
  uint32_t index = 0;
  ArgKind kind = ArgKind::value;
  uint8_t value_size = 0;
  Id object = 0;
  uint64_t amount = 0;
  std::array<uint8_t, longest_value> value{};

  void set_value(ByteSpan bytes) {
    value_size = static_cast<uint8_t>(bytes.size());
    // A copy of a known size is one instruction.
    if (bytes.size() == 4) {
      std::memcpy(value.data(), bytes.data(), 4);
    } else {
      std::copy(bytes.begin(), bytes.end(), value.begin());
    }
  }
  void copy_to(SetArg& whole) const {
    std::tie(whole.kernel, whole.index, whole.kind, whole.object, whole.amount) =
        std::tie(kernel, index, kind, object, amount);
    whole.value.assign(value.begin(), value.begin() + value_size);
  }
};

}  // namespace clr

#pragma once

#include "trace/short_argument.hpp"

namespace clr {

/// Writes what ShortArgument does for plain values of one kernel, with all that they share encoded beforehand.
class NumberArguments {
 public:
  NumberArguments() = default;
  explicit NumberArguments(Id kernel)
      : head_{SetArg::record_kind}, head_size_(static_cast<size_t>(put_varint(&head_[2], kernel) - head_.data())) {}

  static bool fits(uint32_t index, size_t size) { return index < 0x80 && size <= ShortArgument::longest_value; }

  size_t put(uint8_t* record, uint32_t index, ByteSpan value) const {
    const size_t head_size = head_size_;
    std::memcpy(record, head_.data(), head_.size());
    // The index, and zeros for the kind, the object and the amount.
    static_assert(std::endian::native == std::endian::little && ArgKind::value == ArgKind{0});
    uint8_t* rest = record + head_size;
    std::memcpy(rest, &index, sizeof index);
    const size_t size = head_size + sizeof index + ShortArgument::put_value(rest + sizeof index, value);
    record[1] = static_cast<uint8_t>(size - 2);
    return size;
  }

 private:
  std::array<uint8_t, 16> head_{};
  size_t head_size_ = 0;
};

}  // namespace clr

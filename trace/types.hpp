#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

/// Describes a struct's fields once, in stored order, for every generic reader and writer. The functions are templates
/// so that only a file that calls them compiles their tuples, which would otherwise take up to a second in each file.
#define CLR_FIELDS(...)                                         \
  static constexpr std::string_view field_names = #__VA_ARGS__; \
  template <class... Empty>                                     \
  auto fields(Empty... empty_pack) {                            \
    return std::tie(__VA_ARGS__, empty_pack...);                \
  }                                                             \
  template <class... Empty>                                     \
  auto fields(Empty... empty_pack) const {                      \
    return std::tie(__VA_ARGS__, empty_pack...);                \
  }

/// Declares a record. Its number never changes, and new fields are added at the end only.
#define CLR_RECORD(number, name, ...)                 \
  static constexpr uint32_t record_kind = number;     \
  static constexpr std::string_view kind_name = name; \
  CLR_FIELDS(__VA_ARGS__)

namespace clr {

/// Names one object for the whole trace and is never reused. Zero is an object that the recorder did not see made.
using Id = uint64_t;
/// Commands count from 1 in recorded order. Zero is no command.
using CommandNumber = uint64_t;
using Size3 = std::array<uint64_t, 3>;
using Bytes = std::vector<uint8_t>;
using ByteSpan = std::span<const uint8_t>;

inline ByteSpan bytes_of(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
inline std::string_view chars_of(ByteSpan bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes copy_bytes(const void* data, size_t size) {
  const auto* first = static_cast<const uint8_t*>(data);
  return {first, first + size};
}

/// The half-open interval [begin, end).
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;
  CLR_FIELDS(begin, end)

  uint64_t size() const { return end - begin; }
  bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
  bool covers(const Range& other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const Range&) const = default;
};

/// Builds a visitor out of lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace clr

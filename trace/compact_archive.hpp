#pragma once

// cereal archives for the trace's encoding. The stock binary archives depend on the machine's widths, spend eight
// bytes on every small number, and allocate whatever length they are told.

#include <cereal/cereal.hpp>
#include <cstring>
#include <limits>

#include "trace/blob.hpp"
#include "trace/envelope.hpp"
#include "trace/limits.hpp"

namespace clr {

class CompactOutput : public cereal::OutputArchive<CompactOutput, cereal::AllowEmptyClassElision> {
 public:
  CompactOutput() : OutputArchive(this) { restart(); }
  void restart() { end_ = body(); }
  void number(uint64_t value) { end_ = put_varint(room_for(longest_varint), value); }
  void raw(ByteSpan data) { end_ = std::copy(data.begin(), data.end(), room_for(data.size())); }
  /// Puts the kind and the length in front of what has been written.
  ByteSpan enveloped(uint64_t kind) {
    const auto length = static_cast<uint64_t>(end_ - body());
    uint8_t* first = body() - varint_size(kind) - varint_size(length);
    put_varint(put_varint(first, kind), length);
    return {first, end_};
  }

 private:
  uint8_t* body() { return buffer_.data() + 2 * longest_varint; }
  uint8_t* room_for(size_t size) {
    if (size > static_cast<size_t>(buffer_.data() + buffer_.size() - end_)) grow(size);
    return end_;
  }
  [[gnu::noinline]] void grow(size_t size) {
    const auto used = static_cast<size_t>(end_ - buffer_.data());
    buffer_.resize(std::max(2 * used, used + size));
    end_ = buffer_.data() + used;
  }

  Bytes buffer_ = Bytes(256);
  uint8_t* end_ = nullptr;
};

class CompactInput : public cereal::InputArchive<CompactInput, cereal::AllowEmptyClassElision> {
 public:
  CompactInput() : InputArchive(this) {}
  uint64_t number_up_to(uint64_t largest) {
    const uint64_t value = take_varint(rest);
    if (value > largest) throw Error("a field of a record is out of range");
    return value;
  }
  ByteSpan rest;
};

/// Hands a field to cereal as one of our own types, so that none of its stock loaders is chosen for it.
template <class T>
struct Field {
  T& value;
};
template <class T>
Field(T&) -> Field<T>;

template <class T>
constexpr bool is_byte_string = std::is_same_v<T, std::string> || std::is_same_v<T, Bytes>;

template <class T>
void save(CompactOutput& archive, const Field<const T>& field) {
  const T& value = field.value;
  if constexpr (std::is_same_v<T, int32_t>) {
    archive.number((static_cast<uint32_t>(value) << 1) ^ static_cast<uint32_t>(value >> 31));
  } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
    archive.number(static_cast<uint64_t>(value));
  } else if constexpr (std::is_same_v<T, Hash>) {
    archive.raw({reinterpret_cast<const uint8_t*>(&value), sizeof value});
  } else if constexpr (is_byte_string<T>) {
    archive.number(value.size());
    archive.raw({reinterpret_cast<const uint8_t*>(value.data()), value.size()});
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](const auto&... members) { archive(Field{members}...); }, value.fields());
  } else {
    if constexpr (!std::is_same_v<T, Size3>) archive.number(value.size());
    for (const auto& element : value) archive(Field{element});
  }
}

template <class T>
void load(CompactInput& archive, Field<T>& field) {
  T& value = field.value;
  if constexpr (std::is_same_v<T, int32_t>) {
    const auto folded = static_cast<uint32_t>(archive.number_up_to(UINT32_MAX));
    value = static_cast<int32_t>((folded >> 1) ^ (0 - (folded & 1)));
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(archive.number_up_to(static_cast<uint64_t>(T::count) - 1));
  } else if constexpr (std::is_unsigned_v<T>) {
    value = static_cast<T>(archive.number_up_to(std::numeric_limits<T>::max()));
  } else if constexpr (std::is_same_v<T, Hash>) {
    std::memcpy(&value, take_bytes(archive.rest, sizeof value).data(), sizeof value);
  } else if constexpr (is_byte_string<T>) {
    const ByteSpan data = take_bytes(archive.rest, take_varint(archive.rest));
    value.assign(data.begin(), data.end());
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... members) { archive(Field{members}...); }, value.fields());
    if constexpr (std::is_same_v<T, Blob>) {
      if (!value.well_formed()) throw Error("a record's data does not have the size that it claims");
    }
  } else if constexpr (std::is_same_v<T, Size3>) {
    for (uint64_t& element : value) archive(Field{element});
  } else {
    // Every element takes a byte at least.
    const uint64_t count = take_varint(archive.rest);
    if (count > archive.rest.size()) refuse_short_record();
    limits::list_bytes.check(count * sizeof(typename T::value_type));
    value.resize(count);
    for (auto& element : value) archive(Field{element});
  }
}

}  // namespace clr

CEREAL_SETUP_ARCHIVE_TRAITS(clr::CompactInput, clr::CompactOutput)

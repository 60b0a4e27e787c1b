#include "replay/source/value_type.hpp"

#include <bit>
#include <cstring>
#include <map>

#include "trace/image.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"
// After opencl.hpp, which sets the version.
#include <CL/cl_half.h>

namespace clr {
namespace {

using enum ScalarKind;

constexpr std::pair<std::string_view, Scalar> scalars[]{
    {"char", {signed_integer, 1}},     {"uchar", {unsigned_integer, 1}}, {"short", {signed_integer, 2}},
    {"ushort", {unsigned_integer, 2}}, {"int", {signed_integer, 4}},     {"uint", {unsigned_integer, 4}},
    {"long", {signed_integer, 8}},     {"ulong", {unsigned_integer, 8}}, {"half", {floating, 2}},
    {"float", {floating, 4}},          {"double", {floating, 8}}};

int64_t sign_extended(uint64_t bits, uint32_t size) {
  const uint32_t spare = 64 - 8 * size;
  return static_cast<int64_t>(bits << spare) >> spare;
}

/// Without the packed formats, whose channels are not whole bytes.
const std::map<uint32_t, Scalar> channels{
    {CL_SNORM_INT8, {signed_normalized, 1}},  {CL_UNORM_INT8, {unsigned_normalized, 1}},
    {CL_SNORM_INT16, {signed_normalized, 2}}, {CL_UNORM_INT16, {unsigned_normalized, 2}},
    {CL_SIGNED_INT8, {signed_integer, 1}},    {CL_UNSIGNED_INT8, {unsigned_integer, 1}},
    {CL_SIGNED_INT16, {signed_integer, 2}},   {CL_UNSIGNED_INT16, {unsigned_integer, 2}},
    {CL_SIGNED_INT32, {signed_integer, 4}},   {CL_UNSIGNED_INT32, {unsigned_integer, 4}},
    {CL_HALF_FLOAT, {floating, 2}},           {CL_FLOAT, {floating, 4}}};

}  // namespace

std::string Scalar::name() const {
  if (packing != 0) return formatted("packed{}", 8 * size);
  if (kind == signed_normalized || kind == unsigned_normalized)
    return formatted("{}norm{}", kind == signed_normalized ? 's' : 'u', 8 * size);
  for (const auto& [text, scalar] : scalars) {
    if (scalar == *this) return std::string(text);
  }
  return "bytes";
}

uint64_t Scalar::bits(const uint8_t* bytes) const {
  uint64_t result = 0;
  std::memcpy(&result, bytes, size);
  return result;
}

double Scalar::value(const uint8_t* bytes) const {
  const uint64_t raw = bits(bytes);
  if (is_signed()) return static_cast<double>(sign_extended(raw, size));
  if (kind != floating) return static_cast<double>(raw);
  if (size == 2) return cl_half_to_float(static_cast<cl_half>(raw));
  return size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(raw)) : std::bit_cast<double>(raw);
}

std::string Scalar::text(const uint8_t* bytes) const {
  if (kind == floating)
    return size == 8 ? formatted("{}", value(bytes)) : formatted("{}", static_cast<float>(value(bytes)));
  return is_signed() ? formatted("{}", sign_extended(bits(bytes), size)) : formatted("{}", bits(bytes));
}

ValueType ValueType::bytes() { return {"bytes", 1, {{}}}; }

ValueType vector_of(Scalar scalar, uint32_t count) {
  ValueType type{scalar.name(), uint64_t{scalar.size} * (count == 3 ? 4 : count), {}};
  if (count > 1) type.name += std::to_string(count);
  for (uint32_t component = 0; component < count; ++component) {
    std::string path;
    if (count > 1) path = count <= 4 ? formatted(".{}", "xyzw"[component]) : formatted(".s{:x}", component);
    type.components.push_back({uint64_t{component} * scalar.size, scalar, std::move(path), 0, count > 1});
  }
  return type;
}

std::optional<ValueType> built_in_type(std::string_view name) {
  std::string plain(trimmed(name.substr(0, name.find('*'))));
  if (plain.starts_with("unsigned ")) plain.replace(0, std::string_view("unsigned ").size(), "u");
  for (const auto& [text, scalar] : scalars) {
    for (const uint32_t count : {1, 2, 3, 4, 8, 16}) {
      if (plain == (count == 1 ? std::string(text) : formatted("{}{}", text, count))) return vector_of(scalar, count);
    }
  }
  return std::nullopt;
}

ValueType pixel_type(const ImageFormat& format, uint32_t pixel_size) {
  const Scalar whole{unsigned_integer, pixel_size == 2 || pixel_size == 4 ? pixel_size : 1};
  const Scalar channel = channels.contains(format.type) ? channels.at(format.type) : whole;
  const uint32_t count = std::clamp<uint32_t>(pixel_size / channel.size, 1, 4);
  ValueType type = vector_of(channel, count);
  type.name = format_name(format);
  type.size = uint64_t{channel.size} * count;
  return type;
}

}  // namespace clr

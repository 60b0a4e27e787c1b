#include "replay/compare/picture_shape.hpp"

#include <cmath>

#include "trace/error.hpp"
#include "trace/numbers.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t most_channels = 4;
constexpr uint64_t longest_side = uint64_t{1} << 24;
/// Anything smaller reads as well by its indices.
constexpr uint64_t shortest_learnt_side = 8;

/// Scalars or vectors, but no structs.
bool can_be_pixels(const ValueType& type) {
  return !type.components.empty() &&
         (type.components[0].in_vector || (type.components.size() == 1 && type.size == type.components[0].scalar.size));
}

ValueType pixel_of(const ValueType& type, uint64_t channels) {
  if (channels == type.components.size()) return type;
  ValueType pixel = vector_of(type.components[0].scalar, static_cast<uint32_t>(channels));
  pixel.size = channels * type.components[0].scalar.size;
  return pixel;
}

/// How much values differ from those that come `lag` before them.
double roughness(const Bytes& sample, Scalar scalar, uint64_t lag) {
  double sum = 0;
  for (uint64_t at = most_channels * scalar.size; at + scalar.size <= sample.size(); at += scalar.size) {
    const double step = std::abs(scalar.value(&sample[at]) - scalar.value(&sample[at - lag * scalar.size]));
    if (std::isfinite(step)) sum += step;
  }
  return sum;
}

/// A work-item that stores four bytes may hold one pixel or four. In a picture, a value is like that of its own channel
/// in the next pixel.
uint64_t channels_in(const StorePattern& stores, Scalar scalar) {
  const auto divides = [&](uint64_t size, uint64_t channels) { return size % (channels * scalar.size) == 0; };
  if (divides(stores.item_size, 3) && divides(stores.row_size, 3)) return 3;
  uint64_t best = 1;
  double least = roughness(stores.sample, scalar, 1);
  for (uint64_t channels = 2; channels <= most_channels; ++channels) {
    constexpr double clearly_smoother = 0.6;
    const double rough = roughness(stores.sample, scalar, channels);
    if (!divides(stores.row_size, channels) || rough >= clearly_smoother * least) continue;
    best = channels;
    least = rough;
  }
  return best;
}

std::optional<PictureShape> learnt_shape(const StorePattern& stores, int64_t start, const ValueType& type) {
  const Scalar scalar = type.components[0].scalar;
  const bool is_pixel = type.components.size() > 1 && type.components.size() <= most_channels;
  ValueType pixel = is_pixel ? type : pixel_of(type, channels_in(stores, scalar));
  const int64_t offset = start + static_cast<int64_t>(stores.offset);
  if (offset < 0 || stores.row_size % pixel.size != 0 || stores.pitch % scalar.size != 0 ||
      stores.offset % scalar.size != 0)
    return std::nullopt;
  const uint64_t width = stores.row_size / pixel.size;
  if (std::min(width, stores.rows) < shortest_learnt_side) return std::nullopt;
  const uint64_t per_item =
      stores.follows_launch && stores.item_size % pixel.size == 0 ? stores.item_size / pixel.size : 0;
  return PictureShape{static_cast<uint64_t>(offset), width, stores.rows, stores.pitch, std::move(pixel), per_item};
}

PictureShape given_shape(const ShapeOverride& given, const ValueType& type) {
  const uint64_t own = type.components.size() <= most_channels ? type.components.size() : 1;
  PictureShape shape{0, given.width, given.height, given.pitch,
                     pixel_of(type, given.channels != 0 ? given.channels : own)};
  if (shape.pitch == 0) shape.pitch = shape.row_size();
  return shape;
}

}  // namespace

std::optional<Size3> PictureShape::position_of(uint64_t byte) const {
  if (byte < offset || byte >= end() || (byte - offset) % pitch >= row_size()) return std::nullopt;
  const uint64_t in_row = (byte - offset) % pitch;
  const uint64_t channel = in_row % pixel.size / pixel.components[0].scalar.size;
  if (channel >= pixel.components.size()) return std::nullopt;
  return Size3{in_row / pixel.size, (byte - offset) / pitch, channel};
}

std::optional<ImageFormat> PictureShape::format() const {
  constexpr std::array<uint32_t, most_channels> orders{CL_R, CL_RG, CL_RGB, CL_RGBA};
  const Scalar scalar = pixel.components[0].scalar;
  const size_t channels = pixel.components.size();
  const uint32_t order = pixel.size == channels * scalar.size ? orders.at(channels - 1) : CL_RGBx;
  for (const uint32_t type : {CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_SIGNED_INT8, CL_SIGNED_INT16,
                              CL_SIGNED_INT32, CL_HALF_FLOAT, CL_FLOAT}) {
    if (pixel_type({order, type}, scalar.size).components[0].scalar == scalar) return ImageFormat{order, type};
  }
  return std::nullopt;
}

ShapeOverride ShapeOverride::parse(const std::string& text) {
  const size_t start = text.find('=') + 1;
  const size_t at_sign = std::min(text.find('@', start), text.size());
  const std::string sizes = lower_case(text.substr(start, at_sign - start));
  std::vector<uint64_t> numbers;
  for (const std::string& part : split(sizes, 'x')) numbers.push_back(whole_number(part).value_or(0));
  const uint64_t pitch = at_sign < text.size() ? whole_number(text.substr(at_sign + 1)).value_or(0) : 0;
  const auto is_size = [](uint64_t number) { return number > 0 && number <= longest_side; };
  if (numbers.size() < 2 || numbers.size() > 3 || std::ranges::count(sizes, 'x') + 1 != std::ssize(numbers) ||
      !std::ranges::all_of(numbers, is_size) || (at_sign < text.size() && (pitch == 0 || pitch > UINT32_MAX)))
    throw Error(
        formatted("--shape {}: the form is [WHAT=]WIDTHxHEIGHT[xCHANNELS][@PITCH], as in dst=640x480x3@2048", text));
  numbers.resize(3);
  if (numbers[2] > most_channels) throw Error(formatted("--shape {}: a picture has one to four channels", text));
  return {text, text.substr(0, start > 0 ? start - 1 : 0), numbers[0], numbers[1], numbers[2], pitch};
}

const ShapeOverride* ShapeChoice::overridden(const MemoryInfo& memory, const Typing& typing) {
  const ShapeOverride* chosen = nullptr;
  for (size_t index = 0; index < used_.size() && !memory.image; ++index) {
    const ShapeOverride& each = options_.overrides[index];
    const uint64_t least_row = each.width * std::max<uint64_t>(each.channels, 1);
    if (!names_memory(each.subject, memory, typing) ||
        (each.subject.empty() && (each.height - 1) * std::max(each.pitch, least_row) + least_row > memory.size))
      continue;
    used_[index] = true;
    if (chosen == nullptr || !each.subject.empty()) chosen = &each;
  }
  return chosen;
}

std::optional<PictureShape> ShapeChoice::shape_of(const MemoryInfo& memory, const Provenance& provenance,
                                                  const ValueType& type) {
  if (const ShapeOverride* given = overridden(memory, provenance.typing)) {
    const auto refuse = [&](const std::string& why) -> std::optional<PictureShape> {
      if (given->subject.empty()) return std::nullopt;
      throw Error(formatted("--shape {}: {}", given->text, why));
    };
    if (!can_be_pixels(type))
      return refuse(
          formatted("{} holds {}, a struct; --type can name the type of its channels", memory.label(), type.name));
    const PictureShape shape = given_shape(*given, type);
    if (shape.pitch < shape.row_size() || shape.pitch % type.components[0].scalar.size != 0)
      return refuse(formatted("a pitch of {} bytes does not suit rows of {} bytes of {}", shape.pitch, shape.row_size(),
                              type.name));
    if (shape.end() > memory.size)
      return refuse(
          formatted("that takes {} bytes as {}, and {} has {}", shape.end(), type.name, memory.label(), memory.size));
    return shape;
  }
  const LastWriter& writer = provenance.writer;
  const Typing& typing = provenance.typing;
  if (memory.image || !options_.probe || !writer.argument || writer.grid.dimensions < 2 || !typing.kernel ||
      !can_be_pixels(type))
    return std::nullopt;
  const std::optional<StorePattern> stores = options_.probe(writer);
  auto shape = stores ? learnt_shape(*stores, typing.base - static_cast<int64_t>(memory.offset), type) : std::nullopt;
  return shape && shape->end() <= memory.size ? shape : std::nullopt;
}

std::optional<PictureShape> ShapeChoice::place(const ReadbackPair& pair, TypeChoice& types, ValueComparison& values) {
  const MemoryInfo& memory = *pair.access.memory;
  const Contents::Segment* segment = shown_segment(pair, values);
  if (segment == nullptr) return std::nullopt;
  const std::optional<PictureShape> shape =
      shape_of(memory, segment->provenance, types.type_of(memory, segment->provenance.typing));
  if (shape && !values.samples.empty() && !shape->position_of(values.samples[0].offset)) return std::nullopt;
  const auto give_position = [&](Sample& sample) {
    sample.position = shape->position_of(sample.offset);
    if (const auto& at = sample.position) sample.place = formatted("({}, {}, {})", (*at)[0], (*at)[1], (*at)[2]);
  };
  if (shape) std::ranges::for_each(values.samples, give_position);
  if (shape && values.different + values.close > 0) give_position(values.largest);
  const uint64_t count =
      shape ? std::min(values.values, shape->width * shape->height * shape->pixel.components.size()) : values.values;
  if ((shape || memory.image) && values.squared_error > 0 && std::isfinite(values.squared_error))
    values.psnr = -10 * std::log10(values.squared_error / static_cast<double>(count));
  return shape;
}

std::vector<std::string> ShapeChoice::warnings() const {
  std::vector<std::string> lines;
  for (size_t index = 0; index < used_.size(); ++index) {
    if (!used_[index])
      lines.push_back(formatted("--shape {} fits no buffer that was looked at", options_.overrides[index].text));
  }
  return lines;
}

const Contents::Segment* shown_segment(const ReadbackPair& pair, const ValueComparison& values) {
  const Sample* focus = !values.samples.empty() ? values.samples.data() : values.close > 0 ? &values.largest : nullptr;
  const auto segment = std::ranges::find_if(pair.segments, [&](const Contents::Segment& each) {
    return focus != nullptr ? focus->offset + pair.access.memory->offset - each.in_root < each.size
                            : each.provenance.writer.kernel != nullptr;
  });
  return segment != pair.segments.end() ? &*segment : nullptr;
}

}  // namespace clr

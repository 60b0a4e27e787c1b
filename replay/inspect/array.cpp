#include "replay/inspect/array.hpp"

#include <cmath>

#include "replay/os/interrupt.hpp"
#include "replay/source/signatures.hpp"
#include "replay/text/png.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t array_batch_size = 1U << 20;
/// NumPy refuses a header of over 10,000 bytes.
constexpr size_t longest_dtype = 9000;

struct NumpyType {
  std::string base;
  std::vector<uint64_t> axes;
};

std::string python_tuple(const std::vector<uint64_t>& numbers) {
  std::string text = "(";
  for (const uint64_t number : numbers) text += formatted("{},", number);
  return text + ")";
}

/// The step of the component's path that starts at `from`: ".name" or "[3]".
std::string_view path_step(const Component& component, size_t from) {
  return std::string_view(component.path).substr(from, component.path.find_first_of(".[", from + 1) - from);
}

std::string python_name(std::string_view name, size_t place) {
  std::string result;
  for (const char letter : name) {
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
    result += plain ? std::string(1, letter) : hex_digits(bytes_of({&letter, 1}));
  }
  return result.empty() ? formatted("member {}", place) : result;
}

/// The type of components whose paths agree up to `from`.
NumpyType numpy_type(std::span<const Component> components, size_t from) {
  const Component& first = components.front();
  if (first.path.size() == from || (first.in_vector && from + path_step(first, from).size() == first.path.size())) {
    const char letter = first.scalar.kind == ScalarKind::floating ? 'f' : first.scalar.is_signed() ? 'i' : 'u';
    const auto axes = components.size() > 1 ? std::vector<uint64_t>{components.size()} : std::vector<uint64_t>();
    return {formatted("'<{}{}'", letter, first.scalar.size), axes};
  }
  std::vector<std::string> fields;
  for (std::span<const Component> rest = components; !rest.empty();) {
    const std::string_view step = path_step(rest.front(), from);
    size_t count = 1;
    while (count < rest.size() && path_step(rest[count], from) == step) ++count;
    NumpyType member = numpy_type(rest.first(count), from + step.size());
    if (step.starts_with('[')) {
      member.axes.insert(member.axes.begin(), components.size() / count);
      return member;
    }
    fields.push_back(formatted("('{}', {}{})", python_name(step.substr(1), fields.size()), member.base,
                               member.axes.empty() ? "" : ", " + python_tuple(member.axes)));
    rest = rest.subspan(count);
  }
  return {"[" + joined(fields, ", ") + "]"};
}

void write_npy_header(const NumpyType& type, std::vector<uint64_t> shape, std::ostream& file) {
  constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
  constexpr size_t alignment = 64;
  shape.insert(shape.end(), type.axes.begin(), type.axes.end());
  std::string header =
      formatted("{{'descr': {}, 'fortran_order': False, 'shape': {}}}", type.base, python_tuple(shape));
  header.append(alignment - 1 - (magic.size() + 2 + header.size()) % alignment, ' ') += '\n';
  file << magic << static_cast<char>(header.size()) << static_cast<char>(header.size() >> 8) << header;
}

/// The values that become black and white.
struct ShadeRange {
  double black = 0;
  double white = 1;
  bool is_natural = true;
};

void for_each_colour(const Array& pixels, const PixelDecoder& decoder, const auto& visit) {
  pixels.for_each_batch([&](ByteSpan batch) {
    for (size_t at = 0; at < batch.size(); at += pixels.type.size) visit(decoder.colour(&batch[at]));
  });
}

ShadeRange shade_range(const Scalar& scalar, double lowest, double highest) {
  if (scalar.kind == ScalarKind::unsigned_normalized) return {};
  if (scalar.kind == ScalarKind::signed_normalized) return {.black = -1, .is_natural = false};
  if (scalar.kind == ScalarKind::unsigned_integer && scalar.size <= 2) return {0, scalar.size == 1 ? 255. : 65535.};
  if (lowest >= 0 && highest <= 1) return {};
  if (lowest < highest) return {.black = lowest, .white = highest, .is_natural = false};
  return {.black = std::min(lowest, 0.), .white = std::max(highest, 0.), .is_natural = false};
}

}  // namespace

void Array::for_each_batch(const std::function<void(ByteSpan)>& visit) const {
  const uint64_t total = where.rows.packed_size();
  const uint64_t step = std::max<uint64_t>(array_batch_size / type.size, 1) * type.size;
  BlobCursor cursor(blob, chunks);
  Bytes batch;
  for (uint64_t start = 0; start < total; start += step) {
    throw_if_interrupted();
    batch.resize(std::min(step, total - start));
    where.rows.for_each_piece({start, start + batch.size()}, [&](uint64_t offset, uint64_t packed, uint64_t length) {
      cursor.read(where.offset + offset, {&batch[packed - start], length});
    });
    visit(batch);
  }
}

std::string Array::description() const {
  std::vector<std::string> axes;
  for (const uint64_t length : shape) axes.push_back(std::to_string(length));
  return joined(axes, "x") + " " + type.name;
}

void write_npy(const Array& array, std::ostream& file) {
  const ValueType& type = array.type;
  NumpyType numpy = numpy_type(type.components, 0);
  uint64_t packed_size = 0;
  bool is_packed = true;
  for (const Component& component : type.components) {
    is_packed &= component.offset == packed_size;
    packed_size += component.scalar.size;
  }
  const bool as_bytes = numpy.base.size() > longest_dtype;
  if (as_bytes) numpy = {"'<u1'", {type.size}};
  is_packed = as_bytes || (is_packed && packed_size == type.size);
  write_npy_header(numpy, array.shape, file);
  std::string packed;
  array.for_each_batch([&](ByteSpan batch) {
    packed.clear();
    for (size_t at = 0; !is_packed && at < batch.size(); at += type.size) {
      for (const Component& component : type.components)
        packed += chars_of(batch.subspan(at + component.offset, component.scalar.size));
    }
    file << (is_packed ? chars_of(batch) : packed);
  });
}

ImagePicture picture_of(const Array& pixels, uint64_t width, const PixelDecoder& decoder) {
  const std::string_view stored = decoder.channels();
  std::vector<size_t> shown{0, 1, 2};
  if (!contains(stored, "G")) shown = {stored == "A" ? 3U : 0U};
  double lowest = INFINITY;
  double highest = -INFINITY;
  bool is_visible = false;
  for_each_colour(pixels, decoder, [&](const PixelDecoder::Colour& colour) {
    is_visible |= colour[3] > 0;
    for (const size_t channel : shown) {
      if (!std::isfinite(colour[channel])) continue;
      lowest = std::min(lowest, colour[channel]);
      highest = std::max(highest, colour[channel]);
    }
  });
  const ShadeRange range = shade_range(decoder.scalar(), lowest, highest);
  // An alpha that is zero throughout, or on another scale, would only hide the picture.
  const bool has_alpha = stored.size() > 1 && contains(stored, "A");
  const bool keeps_alpha = has_alpha && is_visible && range.is_natural;
  if (keeps_alpha) shown.push_back(3);

  const uint64_t height = pixels.where.rows.packed_size() / pixels.type.size / width;
  Picture picture{static_cast<uint32_t>(width), static_cast<uint32_t>(height), static_cast<uint32_t>(shown.size()),
                  decoder.scalar().size == 1 ? 8U : 16U};
  const double brightest = picture.depth == 8 ? 255 : 65535;
  for_each_colour(pixels, decoder, [&](const PixelDecoder::Colour& colour) {
    for (const size_t channel : shown) {
      const double share = (colour[channel] - range.black) / (range.white - range.black);
      const long shade = std::isnan(share) ? 0 : std::lround(std::clamp(share, 0., 1.) * brightest);
      picture.samples.push_back(static_cast<uint8_t>(shade));
      if (picture.depth == 16) picture.samples.push_back(static_cast<uint8_t>(shade >> 8));
    }
  });
  std::string remark = range.is_natural ? "" : formatted(", black is {:g} and white {:g}", range.black, range.white);
  if (has_alpha && !keeps_alpha) remark += ", without alpha";
  return {encode_png(picture), remark};
}

}  // namespace clr

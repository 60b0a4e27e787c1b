#include "replay/inspect/memory_files.hpp"

#include "replay/inspect/array.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_offered_names = 1000;

std::string argument_name(const Typing& typing) {
  const bool named = typing.kernel && typing.argument < typing.kernel->parameters.size();
  return named ? typing.kernel->parameters[typing.argument].name : "";
}

size_t image_axes(const CreateImage& image) {
  if (image.type == CL_MEM_OBJECT_IMAGE3D || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY || image.extent[2] > 1) return 3;
  return image.type == CL_MEM_OBJECT_IMAGE2D || image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image.extent[1] > 1 ? 2
                                                                                                                 : 1;
}

}  // namespace

MemoryFiles::MemoryFiles(const Extraction& job, const ChunkSource& chunks, const MemoryChoice& choice)
    : job_(job), chunks_(chunks), choice_(choice), signatures_(chunks), overrides_(chunks, choice.types) {}

void MemoryFiles::follow(const Step& step, const Effects& effects) {
  contents_.apply(step, effects);
  if (const auto* release = step.as<Release>()) last_launches_.erase(release->id);
  take_shape(step, effects);
}

void MemoryFiles::take_shape(const Step& step, const Effects& effects) {
  const auto* launch = step.as<Launch>();
  if (launch == nullptr || launch->dimensions < 2 || launch->dimensions > 3) return;
  for (const Access& access : effects.accesses) last_launches_[access.memory->root] = *launch;
}

Typing MemoryFiles::typing_of(const Access& access) {
  const auto type_name = [&](const Typing& typing) {
    const ValueType* type = typing.kernel ? signatures_.pointee(typing.kernel, typing.argument) : nullptr;
    return type != nullptr ? type->name : format_name(typing.format);
  };
  Typing found;
  for (const Contents::Segment& segment : contents_.segments(access)) {
    const Typing& typing = segment.provenance.typing;
    if (!found.known()) found = typing;
    if (typing.known() && typing != found && type_name(typing) != type_name(found)) return {};
    // Pixels have no parameter's type, but the parameter still names them.
    const LastWriter& writer = segment.provenance.writer;
    if (found.pixel_size != 0 && !found.kernel && writer.argument) {
      found.kernel = writer.kernel;
      found.argument = *writer.argument;
      return found;
    }
  }
  return found;
}

Typing MemoryFiles::with_names(Typing typing) {
  if (!typing.kernel || !typing.kernel->parameters.empty()) return typing;
  KernelInfo named = *typing.kernel;
  for (const DeclaredParameter& parameter : signatures_.of(named)) named.parameters.push_back({parameter.name});
  typing.kernel = std::make_shared<const KernelInfo>(std::move(named));
  return typing;
}

bool MemoryFiles::is_chosen(const MemoryInfo& memory, const Typing& typing) {
  if (choice_.objects.empty()) return true;
  const std::string name = argument_name(with_names(typing));
  if (offered_.size() < most_offered_names)
    offered_.insert(name.empty() ? std::to_string(memory.id) : formatted("{} ({})", name, memory.id));
  bool chosen = false;
  for (const std::string& object : choice_.objects) {
    const bool fits = whole_number(object) == memory.id ||
                      (typing.kernel && names_parameter(object, typing.kernel->name, typing.argument, name));
    if (fits) matched_.insert(object);
    chosen |= fits;
  }
  return chosen;
}

ValueType MemoryFiles::element_type(const Access& access, const Typing& typing, std::string& remark) {
  const MemoryInfo& memory = *access.memory;
  const Rows& rows = access.where.rows;
  const ValueType* asked = overrides_.overridden(memory, typing);
  ValueType type = ValueType::bytes();
  if (asked != nullptr) {
    type = *asked;
  } else if (memory.image || typing.pixel_size != 0) {
    type = memory.image ? pixel_type(memory.image->format, memory.image->pixel_size)
                        : pixel_type(typing.format, typing.pixel_size);
    if (type.components.size() == 3) type.size = uint64_t{3} * type.components[0].scalar.size;
  } else if (const ValueType* pointee = typing.kernel ? signatures_.pointee(typing.kernel, typing.argument) : nullptr) {
    type = *pointee;
  } else {
    remark = ", since no kernel gives it one known type; --type can";
  }
  const uint64_t start =
      asked != nullptr || memory.image ? 0 : access.where.offset - static_cast<uint64_t>(typing.base);
  const auto starts_with_one = [&](uint64_t size) {
    return static_cast<int64_t>(start) % static_cast<int64_t>(size) == 0;
  };
  const auto is_whole = [&](uint64_t size) { return starts_with_one(size) && rows.extent[0] % size == 0; };
  if (is_whole(type.size)) return type;
  const Scalar scalar = type.components[0].scalar;
  const bool is_uniform =
      std::ranges::all_of(type.components, [&](const Component& component) { return component.scalar == scalar; });
  // A pool of memory rounds sizes up as it likes.
  const bool has_odd_end =
      starts_with_one(type.size) && rows.packed_size() == rows.extent[0] && rows.extent[0] > type.size;
  if (has_odd_end && !(is_uniform && is_whole(scalar.size))) {
    remark = formatted(", without the last {}", byte_size(rows.extent[0] % type.size));
    return type;
  }
  remark = formatted(", since it is not a whole number of {}", type.name);
  return is_uniform && is_whole(scalar.size) ? vector_of(scalar, 1) : ValueType::bytes();
}

std::vector<uint64_t> MemoryFiles::shape_of(const Access& access, const ValueType& type) const {
  const Size3& extent = access.where.rows.extent;
  const uint64_t count = extent[0] / type.size;
  size_t axes = extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1;
  if (access.memory->image) axes = image_axes(*access.memory->image);
  Size3 sizes{count, extent[1], extent[2]};
  if (const auto found = last_launches_.find(access.memory->root);
      found != last_launches_.end() && axes == 1 && !access.memory->image) {
    const Launch& launch = found->second;
    double items = 1;
    size_t used = 1;
    for (size_t axis = 0; axis < launch.dimensions; ++axis) {
      items *= static_cast<double>(launch.global[axis]);
      if (launch.global[axis] > 1) used = axis + 1;
    }
    if (items == static_cast<double>(count)) std::tie(sizes, axes) = std::tie(launch.global, used);
  }
  return {sizes.rend() - static_cast<ptrdiff_t>(axes), sizes.rend()};
}

void MemoryFiles::write(const std::string& stem, const Access& access, Typing typing, const Blob& blob,
                        const Footprint& where) {
  typing = with_names(typing);
  const MemoryInfo& memory = *access.memory;
  const std::string argument = argument_name(typing);
  const std::string name = formatted("{}-{}{}{}{}", stem, memory.image ? "image" : "buffer", memory.id,
                                     argument.empty() ? "" : "-", argument.empty() ? "" : harmless_name(argument));
  std::string remark;
  Array array{blob, chunks_, where, element_type(access, typing, remark)};
  array.where.rows.extent[0] -= where.rows.extent[0] % array.type.size;
  array.shape = shape_of(access, array.type);
  if (const uint64_t skipped = access.where.offset - memory.offset; skipped > 0)
    remark += formatted(", from byte {}", skipped);
  job_.folder.add({name + ".npy", array.description() + remark}, [&](std::ostream& file) { write_npy(array, file); });
  if (!memory.image || where.rows.packed_size() == 0) return;
  const CreateImage& image = *memory.image;
  const std::optional<PixelDecoder> decoder = PixelDecoder::of(image.format, image.pixel_size);
  if (!decoder)
    return job_.remarks.add(formatted("there is no PNG of images in the format {}", format_name(image.format)));
  array.where = where;
  array.type.size = image.pixel_size;
  const ImagePicture picture = picture_of(array, where.rows.extent[0] / image.pixel_size, *decoder);
  job_.folder.add({name + ".png", "the same as a picture" + picture.remark}, chars_of(picture.png));
}

void MemoryFiles::conclude(std::string_view place) {
  for (const std::string& object : choice_.objects) {
    if (matched_.contains(object)) continue;
    std::vector<std::string> names;
    for (const std::string& offer : offered_) names.push_back(offer.substr(0, offer.find(' ')));
    throw Error(formatted("--object {} names no buffer or image {}{}; there {}", object, place,
                          whole_number(object) ? "" : suggestion(object, names),
                          offered_.empty() ? "is none" : "are: " + some_of({offered_.begin(), offered_.end()})));
  }
  job_.remarks.add(overrides_.warnings());
}

}  // namespace clr

#include "replay/inspect/array.hpp"
#include "replay/inspect/extract.hpp"
#include "replay/run/bench.hpp"
#include "replay/source/signatures.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/progress.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_waiting_works = 1024;
constexpr size_t most_offered_names = 1000;

size_t image_axes(const CreateImage& image) {
  if (image.type == CL_MEM_OBJECT_IMAGE3D || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY || image.extent[2] > 1) return 3;
  const bool has_rows = image.type == CL_MEM_OBJECT_IMAGE2D || image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  return has_rows || image.extent[1] > 1 ? 2 : 1;
}

/// Follows a trace, to write its buffers and images with the types, names and shapes that its kernels give them.
class MemoryFiles {
 public:
  MemoryFiles(const Extraction& job, const ChunkSource& chunks, const MemoryChoice& choice)
      : job_(job),
        chunks_(chunks),
        choice_(choice),
        signatures_(chunks),
        overrides_(chunks, choice.types),
        shapes_(choice.shapes) {}

  void follow(const Step& step, const Effects& effects) {
    contents_.apply(step, effects);
    if (const auto* release = step.as<Release>()) last_launches_.erase(release->id);
    take_shape(step, effects);
  }

  /// The part of follow() by which a launch gives its buffers their shape, for what is written before it.
  void take_shape(const Step& step, const Effects& effects) {
    const auto* launch = step.as<Launch>();
    if (launch == nullptr || launch->dimensions < 2 || launch->dimensions > 3) return;
    for (const Access& access : effects.accesses) last_launches_[access.memory->root] = *launch;
  }

  /// What the bytes have been used as so far. Not known() if parts of them were used as different types.
  Typing typing_of(const Access& access) {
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

  bool is_chosen(const MemoryInfo& memory, const Typing& typing) {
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

  /// `where` is the place of the accessed bytes in the blob. The names start with `stem`.
  void write(const std::string& stem, const Access& access, Typing typing, const Blob& blob, const Footprint& where) {
    typing = with_names(typing);
    const MemoryInfo& memory = *access.memory;
    const std::string argument = argument_name(typing);
    std::string name = formatted("{}-{}{}", stem, memory.image ? "image" : "buffer", memory.id);
    if (!argument.empty()) name += "-" + harmless_name(argument);
    std::string remark;
    Array array{blob, chunks_, where, element_type(access, typing, remark)};
    if (const std::optional<PictureShape> shape = picture_in(access, typing, array.type)) {
      if (write_picture(name, access, *shape, array)) return;
    }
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

  /// Throws Error for a chosen object that was never met, with `place` saying where it was looked for.
  void conclude(std::string_view place) {
    for (const std::string& object : choice_.objects) {
      if (matched_.contains(object)) continue;
      std::vector<std::string> names;
      for (const std::string& offer : offered_) names.push_back(offer.substr(0, offer.find(' ')));
      throw Error(formatted("--object {} names no buffer or image {}{}; there {}", object, place,
                            whole_number(object) ? "" : suggestion(object, names),
                            offered_.empty() ? "is none" : "are: " + some_of({offered_.begin(), offered_.end()})));
    }
    job_.remarks.add(overrides_.warnings());
    job_.remarks.add(shapes_.warnings());
  }

 private:
  Typing with_names(Typing typing) {
    if (!typing.kernel || !typing.kernel->parameters.empty()) return typing;
    KernelInfo named = *typing.kernel;
    for (const DeclaredParameter& parameter : signatures_.of(named)) named.parameters.push_back({parameter.name});
    typing.kernel = std::make_shared<const KernelInfo>(std::move(named));
    return typing;
  }

  /// Nothing unless all of it is among the accessed bytes.
  std::optional<PictureShape> picture_in(const Access& access, const Typing& typing, const ValueType& type) {
    const std::vector<Contents::Segment> segments = contents_.segments(access);
    if (access.memory->image || segments.empty()) return std::nullopt;
    Provenance provenance = std::ranges::max(segments, {}, &Contents::Segment::size).provenance;
    if (typing.kernel)
      std::tie(provenance.typing.kernel, provenance.typing.argument) = std::tie(typing.kernel, typing.argument);
    std::optional<PictureShape> shape = shapes_.shape_of(*access.memory, provenance, type);
    if (!shape) return std::nullopt;
    const uint64_t start = access.where.offset - access.memory->offset;
    const Rows& rows = access.where.rows;
    const bool is_held = rows.contiguous() ? Range{start, start + rows.span()}.covers({shape->offset, shape->end()})
                                           : start == shape->offset && rows.row_pitch == shape->pitch &&
                                                 rows.extent == Size3{shape->row_size(), shape->height, 1};
    return is_held ? shape : std::nullopt;
  }

  /// Returns false if there is more than padding beside the picture, so that the flat array is needed too.
  bool write_picture(std::string name, const Access& access, const PictureShape& shape, const Array& flat) {
    const uint64_t size = flat.where.rows.packed_size();
    const bool is_all = size < (shape.height + 1) * shape.pitch && 2 * shape.row_size() > shape.pitch;
    if (!is_all) name += "-picture";
    Array array{flat.blob, flat.chunks, flat.where, shape.pixel, {shape.height, shape.width}};
    if (access.where.rows.contiguous()) {
      array.where = {flat.where.offset + shape.offset - (access.where.offset - access.memory->offset),
                     Rows::pitched({shape.row_size(), shape.height, 1}, shape.pitch, 0)};
    }
    const bool is_padded = shape.offset != 0 || shape.pitch != shape.row_size();
    const std::string layout =
        is_padded ? formatted(", from byte {} in rows of {} bytes", shape.offset, shape.pitch) : "";
    job_.folder.add({name + ".npy", array.description() + layout}, [&](std::ostream& file) { write_npy(array, file); });
    const std::optional<ImageFormat> format = shape.format();
    if (const auto decoder =
            format ? PixelDecoder::of(*format, static_cast<uint32_t>(shape.pixel.size)) : std::nullopt) {
      const ImagePicture picture = picture_of(array, shape.width, *decoder);
      job_.folder.add({name + ".png", "the same as a picture" + picture.remark}, chars_of(picture.png));
    }
    return is_all;
  }

  ValueType element_type(const Access& access, const Typing& typing, std::string& remark) {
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
    } else if (const ValueType* pointee =
                   typing.kernel ? signatures_.pointee(typing.kernel, typing.argument) : nullptr) {
      type = *pointee;
    } else {
      remark = ", since no kernel gives it one known type; --type can";
    }
    const uint64_t from_base = access.where.offset - static_cast<uint64_t>(typing.base);
    const int64_t start = asked != nullptr || memory.image ? 0 : static_cast<int64_t>(from_base);
    const auto starts_with_one = [&](uint64_t size) { return start % static_cast<int64_t>(size) == 0; };
    const auto is_whole = [&](uint64_t size) { return starts_with_one(size) && rows.extent[0] % size == 0; };
    if (is_whole(type.size)) return type;
    const Scalar scalar = type.components[0].scalar;
    const bool is_in_scalars =
        is_whole(scalar.size) &&
        std::ranges::count(type.components, scalar, &Component::scalar) == std::ssize(type.components);
    // A pool of memory rounds sizes up as it likes.
    const bool has_odd_end =
        starts_with_one(type.size) && rows.packed_size() == rows.extent[0] && rows.extent[0] > type.size;
    if (has_odd_end && !is_in_scalars) {
      remark = formatted(", without the last {}", byte_size(rows.extent[0] % type.size));
      return type;
    }
    remark = formatted(", since it is not a whole number of {}", type.name);
    return is_in_scalars ? vector_of(scalar, 1) : ValueType::bytes();
  }

  std::vector<uint64_t> shape_of(const Access& access, const ValueType& type) const {
    const Size3& extent = access.where.rows.extent;
    const CreateImage* image = access.memory->as_image();
    size_t axes = image != nullptr ? image_axes(*image) : extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1;
    Size3 sizes{extent[0] / type.size, extent[1], extent[2]};
    const auto found = last_launches_.find(access.memory->root);
    if (found != last_launches_.end() && axes == 1 && image == nullptr) {
      const Launch& launch = found->second;
      double items = 1;
      size_t used = 1;
      for (size_t axis = 0; axis < launch.dimensions; ++axis) {
        items *= static_cast<double>(launch.global[axis]);
        if (launch.global[axis] > 1) used = axis + 1;
      }
      if (items == static_cast<double>(sizes[0])) std::tie(sizes, axes) = std::tie(launch.global, used);
    }
    return {sizes.rend() - static_cast<ptrdiff_t>(axes), sizes.rend()};
  }

  const Extraction& job_;
  const ChunkSource& chunks_;
  const MemoryChoice& choice_;
  Signatures signatures_;
  TypeChoice overrides_;
  ShapeChoice shapes_;
  Contents contents_;
  std::unordered_map<Id, Launch> last_launches_;  ///< Of more than one dimension, by the root that they took.
  std::set<std::string> matched_;
  std::set<std::string> offered_;
};

bool is_among(const std::vector<NumberRange>& ranges, uint64_t launch) {
  return std::ranges::any_of(ranges, [&](const NumberRange& range) { return range.holds(launch); });
}

/// Runs a trace's work on one device, stopping wherever memory is wanted.
class Snapshots {
 public:
  Snapshots(const Extraction& job, const Configuration& device, double timeout, const MemoryChoice& choice)
      : job_(job), choice_(choice), bench_({pool_, job.trace.survey.facts.devices, timeout}, device) {}

  void add(Work work) {
    files_.follow(work.step, work.effects);
    for (const Access& access : work.effects.accesses) {
      if (work.step.as<Release>() != nullptr) {
        in_use_.erase(access.memory->id);
      } else {
        for (MemoryRef each = access.memory; each && in_use_.emplace(each->id, each).second;) each = each->parent;
      }
    }
    if (work.step.as<Read>() == nullptr) waiting_.push_back(std::move(work));
    if (waiting_.size() >= most_waiting_works) catch_up();
  }

  void write(const Work& launch, std::string_view moment) {
    const Effects& effects = launch.effects;
    catch_up();
    files_.take_shape(launch.step, effects);
    const std::string stem = formatted("launch-{}-{}", effects.launch, moment);
    std::set<Id> written;
    const auto offer = [&](const MemoryRef& memory, const Access* argument) {
      const Access whole{memory, memory->in_root({}, memory->whole())};
      const bool is_argument = argument != nullptr && argument->argument;
      const Typing typing = is_argument ? Typing::by_argument(effects.kernel, *argument) : files_.typing_of(whole);
      if (!files_.is_chosen(*memory, typing) || !written.insert(memory->id).second) return;
      const auto content = state_.find(memory->root);
      if (content != state_.end()) return files_.write(stem, whole, typing, content->second, whole.where);
      job_.remarks.add(
          formatted("nothing has written {} {} launch {}, so its file has the zeros that a replay starts with",
                    memory->label(), moment, effects.launch));
      files_.write(stem, whole, typing, zeros(whole.where.bounds().end), whole.where);
    };
    for (const Access& access : effects.accesses) offer(access.memory, &access);
    // A name means this launch's argument; only a number reaches other memory.
    for (const std::string& object : choice_.objects) {
      const auto found = in_use_.find(whole_number(object).value_or(0));
      if (found != in_use_.end()) offer(found->second, nullptr);
    }
    if (written.empty() && choice_.objects.empty())
      job_.remarks.add(formatted("launch {} takes no buffer or image", effects.launch));
  }

  void conclude() { files_.conclude("that is in use at those launches"); }

 private:
  Blob zeros(uint64_t size) {
    const auto zero_chunk = [&](uint64_t length) {
      const Bytes bytes(length);
      pool_.add(hash_of(bytes), bytes);
      return hash_of(bytes);
    };
    Blob blob{size, {}, std::vector(size / chunk_size, zero_chunk(chunk_size))};
    if (size % chunk_size != 0) blob.chunks.push_back(zero_chunk(size % chunk_size));
    return blob;
  }

  void catch_up() {
    if (waiting_.empty()) return;
    const Results results = bench_.run(waiting_, state_);
    if (const auto& stop = results.stop)
      throw Error(formatted(
          "the replay on {} stopped at {}: {}; choose another --device, or --before an earlier launch{}",
          device_label(bench_.configuration().target.device), describe_command(job_.trace.file, stop->command),
          stop->reason, trimmed(stop->log).empty() ? "" : "\n" + std::string(trimmed(stop->log))));
    advance(state_, results, waiting_);
    pool_.keep_only({&state_});
    waiting_.clear();
  }

  const Extraction& job_;
  const MemoryChoice& choice_;
  ChunkPool pool_{job_.trace.file};
  Bench bench_;
  MemoryFiles files_{job_, pool_, choice_};
  State state_;
  std::vector<Work> waiting_;
  std::map<Id, MemoryRef> in_use_;
};

}  // namespace

void extract_readbacks(const Extraction& job, const TraceFile& results, const ChunkSource& chunks,
                       const MemoryChoice& choice) {
  MemoryFiles files(job, chunks, choice);
  Progress progress("writing read-backs", job.trace.survey.commands);
  Tracker tracker;
  StepReader reader(results);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    files.follow(step, effects);
    if (!is_readback(step) || !step.readback || !effects.obstacle.empty()) continue;
    progress.show(step.number);
    const Access& access = effects.accesses.at(0);
    const Typing typing = files.typing_of(access);
    if (!files.is_chosen(*access.memory, typing)) continue;
    files.write(formatted("readback-{}", step.number), access, typing, *step.readback,
                {0, Rows::pitched(access.where.rows.extent, 0, 0)});
  }
  files.conclude("that is read back");
}

void extract_launches(const Extraction& job, const Configuration& device, double timeout, const Moments& moments,
                      const MemoryChoice& choice) {
  const Launches& all = job.trace.survey.launches;
  std::set<uint64_t> wanted;
  for (const auto* ranges : {&moments.before, &moments.after}) {
    for (const NumberRange& range : *ranges) {
      for (const uint64_t end : {range.last == UINT64_MAX ? range.first : range.last, range.first}) {
        if (!all.holds(end)) throw Error(formatted("there is no launch {}: the trace has {}", end, all.text()));
      }
      for (uint64_t launch = range.first; launch <= std::min(range.last, all.last()); ++launch) wanted.insert(launch);
    }
  }
  require_device_suffices(job.trace, device.target);
  Snapshots snapshots(job, device, timeout, choice);
  Progress progress("replaying on " + device.target.device.name, job.trace.survey.commands);
  WorkReader reader(job.trace.file);
  for (Work work; !wanted.empty() && reader.next(work);) {
    progress.show(work.step.number);
    const uint64_t launch = work.effects.launch;
    if (wanted.erase(launch) == 0) {
      snapshots.add(std::move(work));
      continue;
    }
    if (is_among(moments.before, launch)) snapshots.write(work, "before");
    // A launch that crashes must not cost the user its inputs.
    if (wanted.empty() && !is_among(moments.after, launch)) break;
    snapshots.add(work);
    if (is_among(moments.after, launch)) snapshots.write(work, "after");
  }
  if (wanted.empty()) return snapshots.conclude();
  throw Error(formatted("launch {} cannot be replayed; \"clreplay info\" says what the trace lacks", *wanted.begin()));
}

}  // namespace clr

#include "replay/diagnose/divergence.hpp"

namespace clr {
namespace {

/// Memory that nothing has written holds zeros.
Bytes bytes_in(const State& state, Id root, Range range, const ChunkPool& pool) {
  Bytes bytes(range.size());
  if (state.contains(root)) read_blob(state.at(root), pool, range.begin, {bytes.data(), bytes.size()});
  return bytes;
}

/// A float is stored whole. The bytes of an integer need not be, since kernels cast pointers.
uint64_t grain_of(Testbed& testbed, const Work& launch, Id root) {
  for (const Access& access : launch.effects.accesses) {
    if (access.memory->root != root || !access.writes || !access.argument) continue;
    if (const CreateImage* image = access.memory->as_image())
      return std::has_single_bit(image->pixel_size) ? image->pixel_size : 1;
    const ValueType* type = testbed.comparer.types().pointee(launch.effects.kernel, *access.argument);
    if (type != nullptr && type->components[0].scalar.kind == ScalarKind::floating)
      return type->components[0].scalar.size;
  }
  return 1;
}

}  // namespace

Results within_slice(Testbed& testbed, const Work& launch, const State& before, const Results& slice, Results whole) {
  for (auto& [root, blob] : whole.after) {
    const uint64_t grain = grain_of(testbed, launch, root);
    Blob masked = slice.after.at(root);
    for (uint64_t start = 0; start < blob.size; start += chunk_size) {
      const size_t index = start / chunk_size;
      const auto is_as_sliced = [&](const Blob& other) {
        return !masked.chunks.empty() && other.chunks[index] == masked.chunks[index];
      };
      if (is_as_sliced(blob) || (before.contains(root) && is_as_sliced(before.at(root)))) continue;
      const Range range{start, std::min(start + chunk_size, blob.size)};
      const Bytes old = bytes_in(before, root, range, testbed.pool);
      const Bytes entire = bytes_in(whole.after, root, range, testbed.pool);
      Bytes bytes = bytes_in(slice.after, root, range, testbed.pool);
      for (uint64_t at = 0; at + grain <= bytes.size(); at += grain) {
        if (!std::equal(&bytes[at], &bytes[at] + grain, &old[at])) std::copy_n(&entire[at], grain, &bytes[at]);
      }
      if (masked.chunks.empty()) {
        masked.bytes = std::move(bytes);
      } else {
        testbed.pool.add(masked.chunks[index] = hash_of(bytes), bytes);
      }
    }
    blob = std::move(masked);
  }
  return whole;
}

std::optional<GroupBox> group_that_changes(Testbed& testbed, const Slicer& slicer, const State& before, Id root,
                                           Range bytes, const Configuration& device) {
  const bool has_own_bench = device.target.is_simulator();
  return slicer.find_writer(testbed.rig(has_own_bench ? device : Configuration{device.target}),
                            has_own_bench ? FlagChange() : device.flags, before, root, bytes);
}

std::optional<GroupBox> group_behind(Testbed& testbed, const Slicer& slicer, const State& before,
                                     const WrongValues::Value& value, const Witness& first, const Witness& second) {
  const Range range{value.offset, value.offset + value.scalar.size};
  const bool is_stored_by_first = bytes_in(first.results.after, value.root, range, testbed.pool) !=
                                  bytes_in(before, value.root, range, testbed.pool);
  return group_that_changes(testbed, slicer, before, value.root, range,
                            is_stored_by_first ? first.device : second.device);
}

}  // namespace clr

// Reads and writes that are too large to hold in host memory. Each becomes several calls of the same kind.

#include "replay/os/this_process.hpp"
#include "replay/run/worker/executor.hpp"

namespace clr::worker {
namespace {

constexpr uint64_t largest_whole_transfer = uint64_t{256} << 20;
constexpr uint64_t piece_size = uint64_t{16} << 20;

/// A driver's fault may show only in one large call.
bool wants_whole_transfers() {
  const std::string value = environment_variable("CLREPLAY_WHOLE_TRANSFERS");
  return !value.empty() && value != "0";
}

size_t outermost_axis(const Shape& shape) { return shape.extent[2] > 1 ? 2 : shape.extent[1] > 1 ? 1 : 0; }

}  // namespace

bool Executor::is_streamed(const Job& job, const Place& place, const Shape& shape) const {
  const CreateImage* image = memories_.at(place.memory).as_image();
  if (host_rows(image, shape, {}).packed_size() <= largest_whole_transfer || channel_.wants_times) return false;
  const bool is_linear = image == nullptr && !shape.rectangular;
  // A piece may not end inside a pointer.
  if (relocation_.active() && (!is_linear || place.origin[0] % sizeof(void*) != 0)) return false;
  return job.gates.empty() && !jobs_.has_aborted() && (is_linear || outermost_axis(shape) > 0) &&
         !wants_whole_transfers();
}

void Executor::stream(Direction direction, const Ordering& on, Job& job, const Place& place, const Shape& shape,
                      const HostPitch& pitch) {
  const CreateImage* image = memories_.at(place.memory).as_image();
  const size_t axis = outermost_axis(shape);
  const uint64_t size = host_rows(image, shape, {}).packed_size();
  const uint64_t unit = size / shape.extent[axis];
  Place at = place;
  if (image == nullptr && shape.rectangular) {
    // A pitch of zero would follow the extent of the piece.
    const Rows rows = Rows::pitched(shape.extent, place.row_pitch, place.slice_pitch);
    at.row_pitch = rows.row_pitch;
    at.slice_pitch = rows.slice_pitch;
  }
  Shape piece = shape;
  piece.extent[axis] = std::max<uint64_t>(piece_size / unit, 1);
  const uint64_t most_units = piece.extent[axis];
  HostRegion staging = stage_transfer(job, at, piece, pitch);
  const std::vector<Hash> expected = step_->readback ? step_->readback->chunks : std::vector<Hash>();
  Blob seen{size};
  Bytes chunk;
  const auto pass_on = [&](uint64_t offset, uint64_t, uint64_t length) {
    for (ByteSpan rest(staging.base + offset, length); !rest.empty();) {
      append_bytes(chunk, take_bytes(rest, std::min(rest.size(), chunk_size - chunk.size())));
      if (chunk.size() < std::min(chunk_size, size - seen.chunks.size() * chunk_size)) continue;
      seen.chunks.push_back(send_unless_expected(job.number, expected, seen.chunks.size(), chunk));
      chunk.clear();
    }
  };

  jobs_.approach(job);
  Owned<cl_event> last;
  for (uint64_t done = 0; done < shape.extent[axis]; done += most_units) {
    at.origin[axis] = place.origin[axis] + done;
    piece.extent[axis] = std::min(most_units, shape.extent[axis] - done);
    staging.rows = host_rows(image, piece, pitch);
    if (direction == Direction::write) {
      read_blob(*step_->upload, chunks_, done * unit, staging);
      relocate_upload({staging.base, staging.size()}, at.origin[0]);
    }
    cl_event event = nullptr;
    transfer(direction, {on.queue, CL_FALSE, on.count, on.list, &event}, at, piece, pitch, staging.base);
    last = own(event, api.clReleaseEvent);
    CLR_CALL(clWaitForEvents, 1, &event);
    channel_.tick();
    if (direction == Direction::write) continue;
    relocation_.to_recorded({staging.base, staging.size()}, at.origin[0]);
    staging.rows.for_each_piece({0, staging.size()}, pass_on);
  }
  if (direction == Direction::read) channel_.send(Payload{job.number, PayloadRole::readback, std::move(seen)});
  *on.event = last.get();
  CLR_CALL(clRetainEvent, last.get());
}

}  // namespace clr::worker

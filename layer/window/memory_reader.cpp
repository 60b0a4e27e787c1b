#include "layer/window/memory_reader.hpp"

#include "layer/capture.hpp"
#include "trace/image.hpp"

namespace clr::layer {

MemoryReader::~MemoryReader() {
  for (const auto& [context, queue] : queues_) {
    if (queue.handle != nullptr) next.clReleaseCommandQueue(static_cast<cl_command_queue>(queue.handle));
  }
}

const Queue* MemoryReader::queue_for(const Memory& memory) {
  const auto* context = static_cast<const Context*>(memory.owner.get());
  if (context == nullptr || context->devices.empty()) return nullptr;
  const auto [entry, is_new] = queues_.try_emplace(context);
  Queue& queue = entry->second;
  if (is_new)
    queue.handle = next.clCreateCommandQueue(static_cast<cl_context>(context->handle), context->devices[0], 0, nullptr);
  return queue.handle != nullptr ? &queue : nullptr;
}

std::optional<Blob> MemoryReader::read(Memory& memory, const Place& place, const Shape& shape, uint64_t size) {
  const Queue* queue = queue_for(memory.root());
  if (queue == nullptr) return std::nullopt;
  auto* handle = static_cast<cl_command_queue>(queue->handle);
  if (staging_->size() < size) staging_->resize(size);
  cl_event done = nullptr;
  if (enqueue_read({handle, memory, place, shape, staging_->data(), size, {}}, &done) != CL_SUCCESS)
    return std::nullopt;
  next.clFlush(handle);
  // If the wait is given up, the read stays tracked, and keeps its storage.
  const auto pending = std::make_shared<Pending>(done, *queue, UINT64_MAX, UserEvents());
  const auto outcome = std::make_shared<Completion>();
  pending->on_completion([storage = staging_, outcome](Completion completion) { *outcome = completion; });
  if (const Obstacle obstacle = wait_for(*pending); obstacle != Obstacle::none) {
    track(pending);
    throw SnapshotHindered{obstacle};
  }
  return *outcome == Completion::succeeded ? std::optional(store({staging_->data(), size})) : std::nullopt;
}

std::optional<Blob> MemoryReader::content_of(Memory& memory, const Place& place, const Shape& shape) {
  const uint64_t size = host_rows(memory.as_image(), shape, {}).packed_size();
  if (memory.image) return read(memory, place, shape, size);
  return store_in_slices(size, [&](Range slice) {
    return read(memory, {memory.id, {place.origin[0] + slice.begin, 0, 0}}, Shape::linear(slice.size()), slice.size());
  });
}

}  // namespace clr::layer

#pragma once

// What the layer knows of the application's objects. Each is shared by the registry, while the application holds a
// reference, and by the objects through which it could get one again. Its destructor records the Release.

#include <chrono>
#include <map>
#include <optional>
#include <thread>

#include "layer/memory_tracking.hpp"
#include "layer/program_variants.hpp"
#include "layer/user_events.hpp"
#include "trace/opencl.hpp"
#include "trace/records.hpp"

namespace clr::layer {

class Pending;

struct WatchedWrite;

enum class ObjectKind : uint8_t { context, queue, memory, sampler, program, kernel, event, command_buffer };

struct Object {
  explicit Object(ObjectKind of_kind) : kind(of_kind) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  const ObjectKind kind;
  Id id = 0;  ///< Zero if the trace does not hold its creation.
  void* handle = nullptr;
  std::shared_ptr<Object> owner;
};

template <ObjectKind which>
struct ObjectOf : Object {
  static constexpr ObjectKind object_kind = which;
  ObjectOf() : Object(which) {}
};

struct Context : ObjectOf<ObjectKind::context> {
  std::vector<cl_device_id> devices;
  int api_version = 0;
  clGetMemAllocInfoINTEL_fn allocation_query = nullptr;  ///< Null if no device has USM.
};

struct Sampler : ObjectOf<ObjectKind::sampler> {};

struct Queue : ObjectOf<ObjectKind::queue> {
  void completed_up_to(uint64_t position) const {
    for (uint64_t known = *known_complete; known < position && !known_complete->compare_exchange_weak(known, position);)
      continue;
  }

  cl_device_id device = nullptr;
  bool in_order = true;
  /// Held from a command's record to its enqueue, so that both have one order. Never held while blocking.
  std::recursive_mutex mutex;
  std::atomic<uint64_t> enqueued{0};
  std::atomic<uint64_t> followed{0};  ///< How many of those come before a marker of the layer's own.
  /// How many of them the application has been told are complete. On some drivers their own status lags behind.
  std::shared_ptr<std::atomic<uint64_t>> known_complete = std::make_shared<std::atomic<uint64_t>>(0);
  std::thread::id last_thread;
  bool shared_by_threads = false;
  /// When a blocking call went into the driver without the lock; zero after it has returned.
  std::atomic<std::chrono::steady_clock::time_point> blocked_since{};
  UserEvents inherited_user_events;  ///< Those that hold back every later command.
  UserEvents all_user_events;
};

struct Mapping {
  Id id = 0;
  Place place;
  Shape shape;
  HostRegion region;
  bool writable = false;
  Range in_root;
  std::shared_ptr<Pending> pending;

  std::shared_ptr<WatchedWrite> write;  ///< Excuses the host's stores to watched memory while it is mapped.
  std::shared_ptr<HostWatch> watch;     ///< Made if the device uses the memory while it is mapped.
  MemoryTrackingToken tracking;
};

/// The smallest range that covers all those given to it, by any thread.
class Hull {
 public:
  void add(Range range) {
    for (uint64_t known = begin_; range.begin < known && !begin_.compare_exchange_weak(known, range.begin);) continue;
    for (uint64_t known = end_; range.end > known && !end_.compare_exchange_weak(known, range.end);) continue;
  }
  /// Nothing if none was given.
  std::optional<Range> range() const { return begin_ <= end_ ? std::optional(Range{begin_, end_}) : std::nullopt; }

 private:
  std::atomic<uint64_t> begin_{UINT64_MAX};
  std::atomic<uint64_t> end_{0};
};

struct Memory : ObjectOf<ObjectKind::memory> {
  ~Memory() override;
  cl_mem mem() const { return static_cast<cl_mem>(handle); }
  const CreateImage* as_image() const { return image ? &*image : nullptr; }
  Memory& root() { return parent ? parent->root() : *this; }
  Range whole() const { return {offset, offset + size}; }
  /// The bounds of a transfer, in the root.
  Range in_root(const Place& place, const Shape& shape, uint32_t pixel_size = 1) const;

  uint64_t flags = 0;
  uint64_t size = 0;
  uint64_t offset = 0;  ///< In the root.
  std::shared_ptr<Memory> parent;
  bool retains_parent = false;  ///< In the driver.
  std::optional<CreateImage> image;
  bool is_pipe = false;
  std::optional<AllocationKind> allocation;
  /// For a USM allocation: its driver's clEnqueueMemcpyINTEL.
  decltype(cl_icd_dispatch::clEnqueueSVMMemcpy) copy_function = nullptr;
  bool fine_grained = false;

  // The rest is used in a root only.
  Hull written;  ///< All that a command may have written. It is of use to windows alone, like the next.
  HostRegion host_pointer;
  std::shared_ptr<HostWatch> watch;
  std::mutex mutex;
  /// By the object that was mapped and the pointer, which two read maps may share.
  std::multimap<std::pair<Id, void*>, std::shared_ptr<Mapping>> mappings;
  /// The layer's own reads, which later writers must not overtake.
  std::vector<std::weak_ptr<Pending>> layer_reads;
};
using MemoryRef = std::shared_ptr<Memory>;

struct Program : ObjectOf<ObjectKind::program> {
  ~Program() override;

  std::string source;
  ProgramVariants variants;
  std::atomic<bool> has_run{false};  ///< Of use to windows alone.
};

struct KernelArguments {
  std::vector<Parameter> parameters;  ///< Empty if the driver does not tell.
  std::map<uint32_t, std::weak_ptr<Memory>> memories;
  std::map<uint32_t, std::vector<std::weak_ptr<Memory>>> indirect;  ///< By the exec info that named them.
  bool reaches_all_usm = false;
};

struct Kernel : ObjectOf<ObjectKind::kernel> {
  ~Kernel() override;

  std::vector<KernelTwin> twins;
  KernelArguments arguments;
  /// Whether it has been given memory since its last launch.
  mutable std::atomic<bool> has_new_memory{true};
};

struct Event : ObjectOf<ObjectKind::event> {
  /// The application is about to learn that it is complete.
  void mark_complete() {
    if (position != 0) static_cast<Queue&>(*owner).completed_up_to(position);
    seen_complete = true;
  }

  uint64_t position = 0;  ///< In an in-order queue, from 1.
  UserEvents user_events;
  std::shared_ptr<UserEvent> as_user_event;  ///< Null for the event of a command.
  std::weak_ptr<Pending> pending;            ///< While this lives, the layer holds one of the driver's references.
  std::atomic<bool> seen_complete{false};
};

template <class Kind>
Id id_of(const std::shared_ptr<Kind>& object) {
  return object ? object->id : 0;
}

}  // namespace clr::layer

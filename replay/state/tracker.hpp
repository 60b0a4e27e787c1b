#pragma once

#include <unordered_map>

#include "replay/state/each_command.hpp"
#include "replay/state/launches.hpp"
#include "replay/state/objects.hpp"
#include "trace/step.hpp"

namespace clr {

/// Follows a stream of steps and knows the live objects, their aliases and each kernel's arguments, and so what each
/// command reads and writes. A command that names something unknown, or leaves its object's bounds, gets an obstacle,
/// and whatever it would have made stays unknown in turn: a driver is only ever given commands that make sense.
class Tracker {
 public:
  struct Event {
    bool is_user_event = false;
  };

  struct ExportedBinary {
    ProgramRef program;
  };
  struct Mapping {
    MemoryRef memory;
    Map command;
  };
  using Object = std::variant<CreateContext, CreateQueue, MemoryRef, CreateSampler, ProgramRef, ExportedBinary,
                              KernelState, Event, Mapping>;

  /// Valid until the next call. Throws Error past a limit.
  const Effects& apply(const Step& step);

  template <class Kind>
  const Kind* find(Id id) const {
    const auto found = objects_.find(id);
    return found == objects_.end() ? nullptr : std::get_if<Kind>(&found->second);
  }
  bool is_live(Id id) const { return objects_.contains(id); }
  /// Those so far.
  const Launches& launches() const { return launches_; }
  /// The memory object that an argument refers to, if it does.
  MemoryRef memory_argument(const KernelState& kernel, const SetArg& argument) const;

 private:
  struct Use {
    bool reads = false;
    bool writes = false;
  };

  template <class Kind>
  Kind* need(Id id) {
    const Kind* object = find<Kind>(id);
    if (object == nullptr) miss(id);
    return const_cast<Kind*>(object);
  }
  void miss(Id id);
  void obstruct(std::string reason);
  void call_corrupt(std::string reason);
  void create(Id id, Object object);
  void create_memory(MemoryInfo memory, Id parent, uint64_t origin);
  void access(const Place& place, const Shape& shape, Use use, uint32_t pixel_size = 1);
  void access_argument(const MemoryRef& memory, std::optional<uint32_t> index = {}, uint64_t offset = 0);
  void need_data(uint64_t size);
  void require_one_row(const Shape& shape);
  void validate_host_side(const Shape& shape, const HostPitch& pitch);

  CLR_OVERLOAD_FOR_EACH_COMMAND(follow)

  std::unordered_map<Id, Object> objects_;
  const Step* step_ = nullptr;
  Effects effects_;
  Launches launches_;
  Id highest_id_ = 0;
};

/// Whether the command shows the host some of the device's memory.
bool is_readback(const Step& step);
/// Whether the command should have an upload.
bool is_upload(const Step& step);
/// Whether a replay attempts it. A build that the compiler refused is tried again; a wrong call is not.
bool is_attempted(const Step& step);

}  // namespace clr

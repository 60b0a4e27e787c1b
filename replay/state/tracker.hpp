#pragma once

#include <unordered_map>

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
  uint64_t launches() const { return launches_; }
  /// The memory object that an argument refers to, if it does.
  MemoryRef memory_argument(const KernelState& kernel, const SetArg& argument) const;

 private:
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
  void access(const Place& place, const Shape& shape, bool reads, bool writes, uint32_t pixel_size = 1);
  void access_argument(const MemoryRef& memory, bool read_only, std::optional<uint32_t> index, uint64_t offset);
  void need_data(uint64_t size);
  void require_one_row(const Shape& shape);
  void check_host_side(const Shape& shape, const HostPitch& pitch);

  // One for each kind of command: a new kind does not compile until it has one.
  void follow(const CreateContext& command);
  void follow(const CreateQueue& command);
  void follow(const SetDefaultQueue& command);
  void follow(const Release& command);
  void follow(const CreateBuffer& command);
  void follow(const CreateSubBuffer& command);
  void follow(const CreateImage& command);
  void follow(const CreatePipe& command);
  void follow(const Allocate& command);
  void follow(const CreateSampler& command);
  void follow(const Prefill& command);
  void follow(const CreateProgram& command);
  void follow(const ExportBinary& command);
  void follow(const Build& command);
  void follow(const Link& command);
  void follow(const SetSpecConstant& command);
  void follow(const CreateKernel& command);
  void follow(const CloneKernel& command);
  void follow(const SetArg& command);
  void follow(const SetExecInfo& command);
  void follow(const Write& command);
  void follow(const Read& command);
  void follow(const Copy& command);
  void follow(const Fill& command);
  void follow(const Map& command);
  void follow(const Unmap& command);
  void follow(const Launch& command);
  void follow(const Marker&) {}
  void follow(const Migrate& command);
  void follow(const EnqueueFree& command);
  void follow(const HostStore& command);
  void follow(const HostLoad& command);
  void follow(const CreateUserEvent& command);
  void follow(const SetUserEvent& command);
  void follow(const Flush& command);
  void follow(const Finish& command);
  void follow(const Wait&) {}
  void follow(const Await&) {}
  void follow(const FailedCall&) {}
  void follow(const UnsupportedCall& command);

  std::unordered_map<Id, Object> objects_;
  const Step* step_ = nullptr;
  Effects effects_;
  uint64_t launches_ = 0;
  Id highest_id_ = 0;
};

/// Whether the command shows the host some of the device's memory.
bool is_readback(const Step& step);
/// Whether the command should have an upload.
bool is_upload(const Step& step);
/// Whether a replay attempts it. A build that the compiler refused is tried again; a wrong call is not.
bool is_attempted(const Step& step);

}  // namespace clr

#pragma once

#include "replay/run/worker/jobs.hpp"
#include "replay/run/worker/relocation.hpp"
#include "replay/state/each_command.hpp"
#include "trace/image.hpp"

namespace clr::worker {

/// Runs steps on one device. It knows nothing of why: an experiment is a rewrite of the steps, never a mode here.
/// Every recorded device is folded onto this one.
class Executor {
 public:
  Executor(const Found& device, Channel& channel, const ChunkSource& chunks, std::string scratch)
      : device_(device), channel_(channel), chunks_(chunks), scratch_(std::move(scratch)), jobs_(channel) {}

  /// Throws Refusal or MissingFeature.
  void execute(const Step& step) {
    step_ = &step;
    jobs_.working_on(step.number);
    std::visit([this](const auto& command) { run(command); }, step.command);
  }
  void drain() { jobs_.drain(); }

 private:
  struct Context {
    Owned<cl_context> handle;
    Owned<cl_command_queue> private_queue;
  };
  using ContextRef = std::shared_ptr<Context>;

  struct Memory {
    ContextRef context;
    Owned<cl_mem> handle;
    uint64_t size = 0;
    std::optional<CreateImage> image;
    std::optional<Allocate> allocation;
    HostRegion host;  ///< The allocation, or the memory behind CL_MEM_USE_HOST_PTR.
    bool freed = false;

    const CreateImage* as_image() const { return image ? &*image : nullptr; }
    bool is_usm() const { return allocation && allocation->kind != AllocationKind::svm; }
    bool host_can_touch() const;
  };

  struct Mapping {
    Map command;
    HostRegion region;
    JobRef job;
  };

  struct Program {
    ContextRef context;
    Owned<cl_program> handle;
    ProgramForm form = ProgramForm::source;
    std::string source;
    bool edited = false;  ///< The handle was made from other text than `source`.
  };

  struct Kernel {
    Owned<cl_kernel> handle;
    Owned<cl_program> program;
    std::string name;
    std::vector<Parameter> parameters;
    std::map<uint32_t, SetArg> arguments;
    std::map<uint32_t, SetExecInfo> exec_info;
  };

  /// The arguments that every enqueue function shares.
  struct Ordering {
    cl_command_queue queue;
    cl_bool blocking;
    cl_uint count;
    const cl_event* list;
    cl_event* event;
  };
  enum class Direction : uint8_t { write, read };
  using Issue = std::function<void(const Ordering&, Job&)>;

  CLR_OVERLOAD_FOR_EACH_COMMAND(run)

  JobRef enqueue(const Enqueue& on, const Issue& issue);
  template <class Function>
  Function extension(const char* name) const {
    void* address = api.clGetExtensionFunctionAddressForPlatform(device_.platform, name);
    if (address == nullptr) throw MissingFeature(name);
    return reinterpret_cast<Function>(address);
  }
  template <class Function, class... Args>
  void call_extension(const char* name, Args... args) const {
    require_success(extension<Function>(name)(args...), name);
  }

  void keep_memory(Id id, Memory memory, cl_mem handle, uint64_t flags, std::shared_ptr<void> storage);

  /// `offset` is where the bytes will lie in their memory object.
  void load_upload(const HostRegion& into, uint64_t offset);
  void relocate_upload(std::span<uint8_t> bytes, uint64_t offset);
  /// Sends the region as the current step's read-back, when it is called.
  std::function<void()> readback_of(const HostRegion& region, uint64_t offset);
  void transfer(Direction direction, const Ordering& on, const Place& place, const Shape& shape, const HostPitch& pitch,
                void* host);
  HostRegion stage_transfer(Job& job, const Place& place, const Shape& shape, const HostPitch& pitch);
  void enqueue_upload(const Ordering& on, Job& job, const Place& to, const Shape& shape, const HostPitch& pitch);

  /// Whether the transfer is so large that it goes in pieces, of which the host holds one at a time.
  bool is_streamed(const Job& job, const Place& place, const Shape& shape) const;
  void stream(Direction direction, const Ordering& on, Job& job, const Place& place, const Shape& shape,
              const HostPitch& pitch);
  /// Returns the chunk's name.
  Hash send_unless_expected(CommandNumber number, std::span<const Hash> expected, size_t index, ByteSpan chunk);

  void conclude_build(cl_program program, cl_int status, std::string_view function);
  Kernel& make_kernel(Id id, const Owned<cl_program>& program, const std::string& name);
  void set_argument(Kernel& kernel, const SetArg& argument);
  void set_exec_info(Kernel& kernel, const SetExecInfo& info);
  /// What the device lacks for the kernel's constant arguments; empty if nothing.
  std::string excess_constant_memory(const Kernel& kernel) const;
  void explain_refused_launch(const Kernel& kernel, const Launch& launch) const;

  Found device_;
  Channel& channel_;
  const ChunkSource& chunks_;
  std::string scratch_;
  Jobs jobs_;
  Relocation relocation_;
  const Step* step_ = nullptr;

  std::unordered_map<Id, ContextRef> contexts_;
  std::unordered_map<Id, QueueRef> queues_;
  std::unordered_map<Id, Memory> memories_;
  std::unordered_map<Id, Mapping> mappings_;
  std::unordered_map<Id, Owned<cl_sampler>> samplers_;
  std::unordered_map<Id, Program> programs_;
  std::unordered_map<Id, Bytes> binaries_;
  std::unordered_map<Id, Kernel> kernels_;
  std::unordered_map<Id, JobRef> events_;
};

}  // namespace clr::worker

#pragma once

// What an application did. A command carries meaning, not the spelling of a call: the kind of memory that a Read
// names decides whether it is a buffer read, an image read or an SVM copy. docs/format.md specifies every field.

#include <memory>
#include <variant>

#include "trace/blob.hpp"

namespace clr {

struct Device;

struct CreateContext {
  Id id = 0;
  std::vector<Id> devices;
  CLR_RECORD(10, "create-context", id, devices)
};

struct CreateQueue {
  Id id = 0;
  Id context = 0;
  Id device = 0;
  uint64_t properties = 0;
  uint64_t size = 0;
  bool from_list = false;       ///< Made by clCreateCommandQueueWithProperties.
  std::vector<uint64_t> hints;  ///< The list's other keys and values.
  CLR_RECORD(11, "create-queue", id, context, device, properties, size, from_list, hints)
};

struct SetDefaultQueue {
  Id queue = 0;
  CLR_RECORD(12, "set-default-queue", queue)
};

/// The application's last reference has gone, and so have the objects through which it could get another.
struct Release {
  Id id = 0;
  CLR_RECORD(13, "release", id)
};

/// A byte in an SVM or USM allocation.
struct Address {
  Id memory = 0;
  uint64_t offset = 0;
  CLR_FIELDS(memory, offset)
};

struct CreateBuffer {
  Id id = 0;
  Id context = 0;
  uint64_t flags = 0;
  uint64_t size = 0;
  uint32_t page_offset = 0;  ///< Of a CL_MEM_USE_HOST_PTR address: drivers act on its alignment.
  Address backing;           ///< Where that address is inside an allocation.
  CLR_RECORD(20, "create-buffer", id, context, flags, size, page_offset, backing)
};

struct CreateSubBuffer {
  Id id = 0;
  Id parent = 0;
  uint64_t flags = 0;
  uint64_t origin = 0;
  uint64_t size = 0;
  CLR_RECORD(21, "create-sub-buffer", id, parent, flags, origin, size)
};

struct ImageFormat {
  uint32_t order = 0;
  uint32_t type = 0;
  CLR_FIELDS(order, type)
  bool operator==(const ImageFormat&) const = default;
};

struct CreateImage {
  Id id = 0;
  Id context = 0;
  uint64_t flags = 0;
  uint32_t type = 0;
  ImageFormat format;
  uint32_t pixel_size = 0;
  Size3 extent{};  ///< In pixels. An array's layers take the coordinate after the image's own.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  Id parent = 0;
  CLR_RECORD(22, "create-image", id, context, flags, type, format, pixel_size, extent, row_pitch, slice_pitch, parent)
};

struct CreatePipe {
  Id id = 0;
  Id context = 0;
  uint64_t flags = 0;
  uint32_t packet_size = 0;
  uint32_t packets = 0;
  CLR_RECORD(23, "create-pipe", id, context, flags, packet_size, packets)
};

enum class AllocationKind : uint8_t { svm, usm_host, usm_device, usm_shared, count };

struct Allocate {
  Id id = 0;
  Id context = 0;
  AllocationKind kind = AllocationKind::svm;
  uint64_t flags = 0;
  uint64_t size = 0;
  uint32_t alignment = 0;
  uint64_t address = 0;  ///< Pointers stored in the trace's data are in terms of these addresses.
  CLR_RECORD(24, "allocate", id, context, kind, flags, size, alignment, address)
};

struct CreateSampler {
  Id id = 0;
  Id context = 0;
  bool normalized = false;
  uint32_t addressing = 0;
  uint32_t filter = 0;
  CLR_RECORD(25, "create-sampler", id, context, normalized, addressing, filter)
};

/// Gives fresh memory a known content. Only rewrites make these.
struct Prefill {
  Id memory = 0;
  Bytes pattern;
  CLR_RECORD(26, "prefill", memory, pattern)
};

enum class ProgramForm : uint8_t { source, il, binary, exported_binary, built_in, count };

struct CreateProgram {
  Id id = 0;
  Id context = 0;
  ProgramForm form = ProgramForm::source;
  Blob content;   ///< The text, module, binary or kernel names. Empty for an exported binary.
  Id device = 0;  ///< Whose binary or built-in kernels these are.
  Id binary = 0;  ///< The ExportBinary that an exported binary came from.
  CLR_RECORD(30, "create-program", id, context, form, content, device, binary)
};

/// The application took a program's binary. A replay takes its own driver's, so the trace stays portable.
struct ExportBinary {
  Id id = 0;
  Id program = 0;
  CLR_RECORD(31, "export-binary", id, program)
};

struct IncludedFile {
  std::string path;  ///< Absolute and lexically normal.
  Blob content;
  CLR_FIELDS(path, content)
};

struct EmbeddedHeader {
  std::string name;
  Id program = 0;
  CLR_FIELDS(name, program)
};

struct Build {
  Id program = 0;
  bool compile_only = false;
  std::string options;
  std::vector<EmbeddedHeader> headers;
  std::vector<IncludedFile> files;
  std::string directory;  ///< The working directory, where there are files.
  std::string prelude;    ///< Lines that a rewrite puts before the source.
  CLR_RECORD(32, "build", program, compile_only, options, headers, files, directory, prelude)

  /// Not stored: the reader fills it in, since the device's macros decide what the source means. It may be null.
  std::shared_ptr<const Device> compiled_for;
};

struct Link {
  Id id = 0;
  Id context = 0;
  std::string options;
  std::vector<Id> programs;
  CLR_RECORD(33, "link", id, context, options, programs)
};

struct SetSpecConstant {
  Id program = 0;
  uint32_t constant = 0;
  Bytes value;
  CLR_RECORD(34, "set-spec-constant", program, constant, value)
};

struct CreateKernel {
  Id id = 0;
  Id program = 0;
  std::string name;
  CLR_RECORD(40, "create-kernel", id, program, name)
};

struct CloneKernel {
  Id id = 0;
  Id source = 0;
  CLR_RECORD(41, "clone-kernel", id, source)
};

enum class ArgKind : uint8_t {
  value,    ///< `value` holds the bytes.
  no_data,  ///< `amount` bytes of local memory, or a null buffer.
  object,   ///< A memory object, sampler or queue. If that is a guess from the handle, `value` holds the bytes too.
  pointer,  ///< `amount` bytes into the allocation `object`.
  null_pointer,
  count
};

struct SetArg {
  Id kernel = 0;
  uint32_t index = 0;
  ArgKind kind = ArgKind::value;
  Id object = 0;
  uint64_t amount = 0;
  Bytes value;
  CLR_RECORD(42, "set-arg", kernel, index, kind, object, amount, value)
};

struct SetExecInfo {
  Id kernel = 0;
  uint32_t name = 0;
  std::vector<Address> pointers;
  Bytes value;
  CLR_RECORD(43, "set-exec-info", kernel, name, pointers, value)
};

/// What every enqueued command has. A blocking call is this, and an Await where it returned.
struct Enqueue {
  Id queue = 0;
  std::vector<Id> wait;
  Id event = 0;
  bool blocking = false;
  CLR_FIELDS(queue, wait, event, blocking)
};

/// The corner of a transfer: in pixels for an image, otherwise in bytes. The pitches are a rectangular transfer's.
struct Place {
  Id memory = 0;
  Size3 origin{};
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  CLR_FIELDS(memory, origin, row_pitch, slice_pitch)
};

struct Shape {
  Size3 extent{};  ///< In pixels if either side is an image, otherwise in bytes.
  bool rectangular = false;
  CLR_FIELDS(extent, rectangular)

  static Shape linear(uint64_t size) { return {.extent = {size, 1, 1}}; }
  static Shape rectangle(const Size3& size) { return {.extent = size, .rectangular = true}; }
};

struct HostPitch {
  uint64_t row = 0;
  uint64_t slice = 0;
  CLR_FIELDS(row, slice)
};

struct Write {
  Enqueue on;
  Place to;
  Shape shape;
  HostPitch host;
  bool native = false;  ///< The effect of a native kernel. Without an upload, it left the buffer alone.
  CLR_RECORD(50, "write", on, to, shape, host, native)
};

struct Read {
  Enqueue on;
  Place from;
  Shape shape;
  HostPitch host;
  CLR_RECORD(51, "read", on, from, shape, host)
};

struct Copy {
  Enqueue on;
  Place from;
  Place to;
  Shape shape;
  CLR_RECORD(52, "copy", on, from, to, shape)
};

struct Fill {
  Enqueue on;
  Place to;
  Shape shape;
  Bytes pattern;
  CLR_RECORD(53, "fill", on, to, shape, pattern)
};

struct Map {
  Enqueue on;
  Id id = 0;
  Place from;
  Shape shape;
  uint64_t flags = 0;
  CLR_RECORD(54, "map", on, id, from, shape, flags)
};

struct Unmap {
  Enqueue on;
  Id map = 0;
  bool written = false;  ///< The host could have stored to the mapping, so an upload follows.
  CLR_RECORD(55, "unmap", on, map, written)
};

struct Launch {
  Enqueue on;
  Id kernel = 0;
  uint32_t dimensions = 1;
  Size3 offset{};
  Size3 global{};
  Size3 local{};  ///< Zeros leave the choice to the driver.
  CLR_RECORD(56, "launch", on, kernel, dimensions, offset, global, local)
};

struct Marker {
  Enqueue on;
  bool barrier = false;
  CLR_RECORD(57, "marker", on, barrier)
};

/// With no memories, it stands for any command whose only lasting effect is its place in the order.
struct Migrate {
  Enqueue on;
  std::vector<Id> memories;
  uint64_t flags = 0;
  CLR_RECORD(58, "migrate", on, memories, flags)
};

struct EnqueueFree {
  Enqueue on;
  std::vector<Id> memories;
  CLR_RECORD(59, "enqueue-free", on, memories)
};

/// Stores that no call announced, to CL_MEM_USE_HOST_PTR or fine-grained memory. The upload is the ranges end to end.
struct HostStore {
  Id memory = 0;
  std::vector<Range> ranges;
  CLR_RECORD(60, "host-store", memory, ranges)
};

/// What the host could see in fine-grained memory once the commands that write to it had finished.
struct HostLoad {
  Id memory = 0;
  Range range;
  CLR_RECORD(61, "host-load", memory, range)
};

struct CreateUserEvent {
  Id id = 0;
  Id context = 0;
  CLR_RECORD(70, "create-user-event", id, context)
};

struct SetUserEvent {
  Id event = 0;
  int32_t status = 0;
  CLR_RECORD(71, "set-user-event", event, status)
};

struct Flush {
  Id queue = 0;
  CLR_RECORD(72, "flush", queue)
};

/// Stands where the call returned.
struct Finish {
  Id queue = 0;
  uint64_t overtaken = 0;  ///< How many of the queue's last commands other threads added while it waited.
  CLR_RECORD(73, "finish", queue, overtaken)
};

/// The host learnt that these events were complete: by waiting, by asking, or in a callback.
struct Wait {
  std::vector<Id> events;
  CLR_RECORD(74, "wait", events)
};

/// The host learnt that an earlier command was complete. It is no call of its own, and takes no number.
struct Await {
  CommandNumber command = 0;
  CLR_RECORD(75, "await", command)
};

struct FailedCall {
  std::string function;
  int32_t status = 0;
  CLR_RECORD(80, "failed-call", function, status)
};

/// A call that was passed through and cannot be replayed.
struct UnsupportedCall {
  std::string function;
  std::vector<Id> memories;  ///< What it may have changed.
  CLR_RECORD(81, "unsupported-call", function, memories)
};

/// The commands before this one are a snapshot, which makes the objects that the application had at that moment.
struct WindowStart {
  uint64_t first_launch = 1;  ///< The number that the next launch has in the whole run.
  bool lacks_state = false;   ///< The snapshot could not carry something on which any later result may depend.
  uint64_t part = 0;          ///< In a flight recording, from 1.
  bool continues = false;     ///< No call lies between the part before and this one.
  CLR_RECORD(82, "window-start", first_launch, lacks_state, part, continues)
};

using AnyCommand =
    std::variant<CreateContext, CreateQueue, SetDefaultQueue, Release, CreateBuffer, CreateSubBuffer, CreateImage,
                 CreatePipe, Allocate, CreateSampler, Prefill, CreateProgram, ExportBinary, Build, Link,
                 SetSpecConstant, CreateKernel, CloneKernel, SetArg, SetExecInfo, Write, Read, Copy, Fill, Map, Unmap,
                 Launch, Marker, Migrate, EnqueueFree, HostStore, HostLoad, CreateUserEvent, SetUserEvent, Flush,
                 Finish, Wait, Await, FailedCall, UnsupportedCall, WindowStart>;

/// Copying, moving and destroying so many alternatives takes seconds to compile, so one file does it for all.
struct Command : AnyCommand {
  using AnyCommand::AnyCommand;
  Command();
  Command(const Command& other);
  Command(Command&& other) noexcept;
  Command& operator=(const Command& other);
  Command& operator=(Command&& other) noexcept;
  ~Command();
};

/// Null if the command is not enqueued.
const Enqueue* enqueue_of(const Command& command);
Enqueue* enqueue_of(Command& command);
std::string_view kind_name(const Command& command);
/// The blobs among the command's own fields.
std::vector<const Blob*> blobs_of(const Command& command);

}  // namespace clr

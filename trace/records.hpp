#pragma once

// A trace is a stream of records: commands, annotations that complete an earlier command, and facts about the run.

#include "trace/commands.hpp"

namespace clr {

enum class PayloadRole : uint8_t {
  upload,
  provisional_upload,  ///< The source could still change. A later upload replaces it.
  readback,
  count
};

struct Payload {
  CommandNumber command = 0;
  PayloadRole role = PayloadRole::upload;
  Blob data;
  CLR_RECORD(1, "payload", command, role, data)
};

/// How a call ended. Every build that returned has one; an enqueue has one only if it failed.
struct Outcome {
  CommandNumber command = 0;
  int32_t status = 0;
  std::string log;
  CLR_RECORD(2, "outcome", command, status, log)
};

/// One parameter, as clGetKernelArgInfo describes it.
struct Parameter {
  std::string name;
  std::string type;
  uint32_t address_space = 0;
  uint32_t access = 0;
  uint64_t qualifiers = 0;
  CLR_FIELDS(name, type, address_space, access, qualifiers)
};

/// The parameters of a created kernel, where the driver told them.
struct Signature {
  CommandNumber command = 0;
  std::vector<Parameter> parameters;
  CLR_RECORD(3, "signature", command, parameters)
};

struct Variable {
  std::string name;
  std::string value;
  CLR_FIELDS(name, value)
};

/// Who made the trace.
struct Origin {
  std::string tool_version;
  std::string application;  ///< The executable's name, without its folder or arguments.
  std::string system;
  std::vector<Variable> environment;
  bool replayed = false;      ///< The read-backs are a replay's, not the application's.
  bool holds_output = false;  ///< A note has what each launch printed, or there is none and no launch printed.
  bool confirmed = false;     ///< The read-backs are those of a device that was named as the reference.
  std::string note;           ///< The sender's.
  std::string ending;         ///< How the application ended, if it failed: "exited with status 3".
  CLR_RECORD(4, "origin", tool_version, application, system, environment, replayed, holds_output, confirmed, note,
             ending)
};

struct Limit {
  uint32_t name = 0;  ///< A cl_device_info.
  uint64_t value = 0;
  CLR_FIELDS(name, value)
};

struct SupportedFormat {
  uint32_t image_type = 0;
  ImageFormat format;
  CLR_FIELDS(image_type, format)
};

struct Device {
  Id id = 0;
  std::string platform;
  std::string platform_vendor;
  std::string platform_version;
  std::string name;
  std::string vendor;
  std::string version;
  std::string driver_version;
  std::string language_version;
  std::string il_version;
  std::string extensions;
  Size3 max_item_sizes{};
  std::vector<Limit> limits;
  std::vector<SupportedFormat> formats;  ///< Known for a replay's devices only.
  CLR_RECORD(5, "device", id, platform, platform_vendor, platform_version, name, vendor, version, driver_version,
             language_version, il_version, extensions, max_item_sizes, limits, formats)
};

enum class NoteKind : uint8_t {
  gap,      ///< Something is missing from the trace.
  warning,  ///< The trace is whole, but its reader should know this.
  output,   ///< What kernels printed.
  count
};

/// What one launch printed.
struct LaunchOutput {
  CommandNumber command = 0;
  std::string text;
  bool in_pieces = false;      ///< A line may come from several calls, which work-items interleave as they like.
  bool has_addresses = false;  ///< Its program prints pointers.
  CLR_FIELDS(command, text, in_pieces, has_addresses)
};

struct Note {
  NoteKind kind = NoteKind::warning;
  std::string text;
  std::vector<LaunchOutput> launches;  ///< Of kernels' output, in rising order.
  CLR_RECORD(6, "note", kind, text, launches)
};

enum class StopKind : uint8_t { failed, crashed, hung, count };

/// A replay ended early.
struct Stop {
  StopKind kind = StopKind::failed;
  CommandNumber command = 0;
  std::string reason;
  std::string log;
  CLR_RECORD(7, "stop", kind, command, reason, log)
};

/// What is known about the fault that a reduced trace shows, for the report to the vendor.
struct FaultSummary {
  Device suspect;       ///< The read-backs, and the trace's own devices, are those of the reference.
  std::string cause;    ///< As a diagnosis names it.
  std::string symptom;  ///< One sentence.
  std::string place;    ///< Of the first wrong value. It and the next three are empty if the suspect stops.
  std::string type;
  std::string expected;
  std::string actual;
  std::string log;  ///< What the suspect said as it stopped.
  uint32_t attempts = 0;
  uint32_t failures = 0;
  std::vector<std::string> right_on;  ///< Devices, with their drivers' versions.
  std::vector<std::string> wrong_on;  ///< Likewise, beside the suspect.
  std::vector<std::string> ruled_out;
  std::string workaround;
  std::vector<Variable> comparing;  ///< The options, such as --ulp, under which the fault shows.
  std::string diagnosis;            ///< One sentence.
  bool keeps_values = false;        ///< The read-backs and the devices are still the original's, and no reference's.
  CLR_RECORD(8, "dossier", suspect, cause, symptom, place, type, expected, actual, log, attempts, failures, right_on,
             wrong_on, ruled_out, workaround, comparing, diagnosis, keeps_values)
};

using Record = std::variant<Command, Payload, Outcome, Signature, Origin, Device, Note, Stop, FaultSummary>;

/// The command that an annotation completes; zero for any other record.
CommandNumber annotated_command(const Record& record);
bool takes_number(const Record& record);

}  // namespace clr

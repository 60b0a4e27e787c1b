#pragma once

// What the two ends of a link say to each other. The near end trusts nothing of it.

#include "replay/run/installation.hpp"
#include "replay/run/protocol.hpp"
#include "replay/run/remote/link.hpp"

namespace clr::remote {

/// Each end starts with one line of text, which every version can read: this word, what version() gives, and a number.
/// The far end's number is the room that it has for chunks, and the near end answers with the room that both will use.
inline constexpr std::string_view greeting_word = "clreplay-link";
/// It differs between any two programs that would misread each other.
std::string version();
std::string greeting(uint64_t room);
/// Half of what is free in the folder, for the two directions together.
uint64_t room_in(const std::string& folder);

/// The first message of a conversation, which is answered with Devices.
struct Inquiry {
  std::string device;  ///< Empty for all.
  CLR_RECORD(1, "inquiry", device)
};

struct FarDevice {
  std::string library;
  uint64_t index = 0;
  Device device;
  CLR_FIELDS(library, index, device)
};

struct Devices {
  std::vector<FarDevice> devices;
  std::vector<std::string> problems;
  std::vector<std::string> explanation;
  std::string why_no_sandbox;
  Origin origin;
  CLR_RECORD(2, "devices", devices, problems, explanation, why_no_sandbox, origin)
};

/// The first message of a session. Steps follow without waiting for an answer, and News come back.
struct Start {
  std::string name;  ///< As the user named the device.
  Device device;     ///< What that name has meant.
  std::vector<Variable> set;
  std::vector<std::string> unset;
  std::string cache;  ///< Sessions that have the same one share compiled kernels.
  bool cache_is_temporary = false;
  bool is_timed = false;
  CLR_RECORD(3, "start", name, device, set, unset, cache, cache_is_temporary, is_timed)
};

struct Steps {
  uint64_t timeout_bits = 0;  ///< Of a double.
  Bytes messages;             ///< As a worker gets them.
  bool drains = false;
  CLR_RECORD(4, "steps", timeout_bits, messages, drains)
};

struct ReturnedChunk {
  Hash name;
  Bytes bytes;  ///< Empty if the link has shared it.
  CLR_FIELDS(name, bytes)
};

struct News {
  uint64_t taken = 0;  ///< Bytes of steps that the worker has been given since the last news.
  CommandNumber progress = 0;
  std::vector<ReturnedChunk> chunks;
  std::vector<CommandTime> times;
  Bytes records;  ///< A Stop is the last.
  bool drained = false;
  bool blame_is_doubtful = false;
  std::string output;  ///< Like the next, what is new of it.
  std::string diagnostics;
  CLR_RECORD(5, "news", taken, progress, chunks, times, records, drained, blame_is_doubtful, output, diagnostics)
};

/// The last message of a conversation that cannot go on.
struct Failure {
  std::string text;
  bool is_missing_feature = false;
  CommandNumber command = 0;
  CLR_RECORD(6, "failure", text, is_missing_feature, command)
};

template <class Kind>
Message encoded(const Kind& value);
/// Throws Error if it is not a valid message of that kind.
template <class Kind>
Kind decoded(const Message& message);

}  // namespace clr::remote

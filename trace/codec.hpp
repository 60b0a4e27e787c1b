#pragma once

#include <memory>

#include "trace/envelope.hpp"
#include "trace/records.hpp"

namespace clr {

/// Turns records into bytes, each inside an envelope of kind and length. It keeps its archive, which is slow to make.
class Encoder {
 public:
  Encoder();
  ~Encoder();
  /// Valid until the next call.
  ByteSpan encode(const Record& record);
  /// The same, without a copy into a Record.
  ByteSpan encode_command(const Command& command);

 private:
  struct Archive;
  std::unique_ptr<Archive> archive_;
};

/// The reverse. It trusts nothing that it reads, and throws Error.
class Decoder {
 public:
  Decoder();
  ~Decoder();
  /// Takes one record off the front of `input`.
  Record decode(ByteSpan& input);
  /// The same for a record that has to be a command, in place.
  void decode_command(ByteSpan& input, Command& into);

 private:
  struct Archive;
  std::unique_ptr<Archive> archive_;
};

}  // namespace clr

#pragma once

#include <memory>

#include "trace/records.hpp"

namespace clr {

/// Turns records into bytes, each inside an envelope of kind and length. It keeps its archive, which is slow to make.
class Encoder {
 public:
  Encoder();
  ~Encoder();
  /// Valid until the next call.
  ByteSpan encode(const Record& record);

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

 private:
  struct Archive;
  std::unique_ptr<Archive> archive_;
};

struct Envelope {
  uint64_t kind = 0;
  ByteSpan body;
  ByteSpan whole;

  bool is_annotation() const;
};

/// Takes one envelope off the front of `input` without decoding it.
Envelope take_envelope(ByteSpan& input);

}  // namespace clr

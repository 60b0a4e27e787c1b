#include "replay/run/protocol.hpp"

#include <cstring>

namespace clr {

void append_step(Bytes& out, Encoder& encoder, Step step) {
  MessageHeader header{MessageKind::step, 0, step.number};
  const size_t start = out.size();
  append_bytes(out, raw_bytes(header));
  if (step.is_bare()) {
    append_bytes(out, encoder.encode_command(step.command));
  } else {
    for (const Record& record : records_of(std::move(step))) append_bytes(out, encoder.encode(record));
  }
  header.size = out.size() - start - sizeof header;
  std::memcpy(&out[start], &header, sizeof header);
}

void decode_step(const MessageHeader& header, ByteSpan body, Decoder& decoder, Step& into) {
  into.drop_annotations();
  into.number = header.command;
  decoder.decode_command(body, into.command);
  while (!body.empty()) {
    Record record = decoder.decode(body);
    into.returned |= std::holds_alternative<Command>(record);
    annotate(into, std::move(record));
  }
}

}  // namespace clr

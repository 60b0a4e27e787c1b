#include "trace/codec.hpp"

#include "trace/compact_archive.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

template <class Kind>
void decode_fields(CompactInput& archive, Kind& record) {
  // A record written before its kind gained a field ends early, and that field keeps its default.
  const auto decode_one = [&](auto& member) {
    if (!archive.rest.empty()) archive(Field{member});
  };
  std::apply([&](auto&... members) { (decode_one(members), ...); }, record.fields());
  if (!archive.rest.empty()) throw Error("a record has fields that only a newer clreplay knows");
}

template <class Kind, class Variant>
bool decode_if(uint64_t kind, CompactInput& archive, Variant& into);

template <class... Kinds>
bool decode_any(uint64_t kind, CompactInput& archive, std::variant<Kinds...>& into) {
  return (decode_if<Kinds>(kind, archive, into) || ...);
}

template <class Kind, class Variant>
bool decode_if(uint64_t kind, CompactInput& archive, Variant& into) {
  if constexpr (std::is_same_v<Kind, Command>) {
    return decode_any(kind, archive, std::get<Command>(into));
  } else {
    if (kind != Kind::record_kind) return false;
    decode_fields(archive, into.template emplace<Kind>());
    return true;
  }
}

}  // namespace

struct Encoder::Archive {
  CompactOutput body;
  Bytes enveloped;

  void operator()(const Command& command) { std::visit(*this, command); }

  template <class Kind>
  void operator()(const Kind& record) {
    body.bytes.clear();
    body(Field{record});
    enveloped.clear();
    put_varint(enveloped, Kind::record_kind);
    put_varint(enveloped, body.bytes.size());
    enveloped.insert(enveloped.end(), body.bytes.begin(), body.bytes.end());
  }
};

Encoder::Encoder() : archive_(std::make_unique<Archive>()) {}
Encoder::~Encoder() = default;

ByteSpan Encoder::encode(const Record& record) {
  std::visit(*archive_, record);
  return archive_->enveloped;
}

struct Decoder::Archive {
  CompactInput body;
};

Decoder::Decoder() : archive_(std::make_unique<Archive>()) {}
Decoder::~Decoder() = default;

Record Decoder::decode(ByteSpan& input) {
  const Envelope envelope = take_envelope(input);
  archive_->body.rest = envelope.body;
  Record record;
  if (!decode_any(envelope.kind, archive_->body, record)) {
    throw Error(formatted("a record is of kind {}, which only a newer clreplay knows", envelope.kind));
  }
  return record;
}

bool Envelope::is_annotation() const {
  return kind == Payload::record_kind || kind == Outcome::record_kind || kind == Signature::record_kind;
}

Envelope take_envelope(ByteSpan& input) {
  const ByteSpan before = input;
  Envelope envelope;
  envelope.kind = take_varint(input);
  envelope.body = take_bytes(input, take_varint(input));
  envelope.whole = before.first(before.size() - input.size());
  return envelope;
}

}  // namespace clr

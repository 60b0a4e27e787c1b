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

/// A long trace is nearly all these two.
[[gnu::flatten]] bool decode_commonest(uint64_t kind, CompactInput& archive, Command& into) {
  return decode_if<Launch>(kind, archive, into) || decode_if<SetArg>(kind, archive, into);
}

[[noreturn]] void refuse_kind(uint64_t kind) {
  throw Error(formatted("a record is of kind {}, which only a newer clreplay knows", kind));
}

}  // namespace

struct Encoder::Archive {
  CompactOutput body;

  ByteSpan operator()(const Command& command) { return std::visit(*this, command); }

  template <class Kind>
  ByteSpan operator()(const Kind& record) {
    body.restart();
    body(Field{record});
    return body.enveloped(Kind::record_kind);
  }

  [[gnu::flatten]] ByteSpan operator()(const Launch& launch) { return operator()<Launch>(launch); }
};

Encoder::Encoder() : archive_(std::make_unique<Archive>()) {}
Encoder::~Encoder() = default;

ByteSpan Encoder::encode(const Record& record) { return std::visit(*archive_, record); }

ByteSpan Encoder::encode_command(const Command& command) { return (*archive_)(command); }

struct Decoder::Archive {
  CompactInput body;
};

Decoder::Decoder() : archive_(std::make_unique<Archive>()) {}
Decoder::~Decoder() = default;

Record Decoder::decode(ByteSpan& input) {
  const Envelope envelope = take_envelope(input);
  archive_->body.rest = envelope.body;
  Record record;
  if (!decode_any(envelope.kind, archive_->body, record)) refuse_kind(envelope.kind);
  return record;
}

void Decoder::decode_command(ByteSpan& input, Command& into) {
  const Envelope envelope = take_envelope(input);
  archive_->body.rest = envelope.body;
  if (!decode_commonest(envelope.kind, archive_->body, into) && !decode_any(envelope.kind, archive_->body, into))
    refuse_kind(envelope.kind);
}

}  // namespace clr

#include "replay/run/remote/messages.hpp"

#include <filesystem>

#include "trace/compact_archive.hpp"

namespace clr::remote {
namespace {

/// Raise it when a message changes its meaning. A change to the names of its fields is noticed without that.
constexpr int revision = 1;

/// The names of all fields, however deep.
template <class Value>
void describe(const Value& value, std::string& text) {
  if constexpr (requires { std::variant_size<Value>::value; }) {
    [&]<class... Kinds>(const std::variant<Kinds...>&) { (describe(Kinds{}, text), ...); }(value);
  } else if constexpr (requires { value.fields(); }) {
    text += formatted("({})", Value::field_names);
    std::apply([&](const auto&... members) { (describe(members, text), ...); }, value.fields());
  } else if constexpr (requires { value.data(); }) {
    describe(typename Value::value_type{}, text);
  }
}

}  // namespace

std::string version() {
  std::string fields;
  describe(std::variant<Record, Inquiry, Devices, Start, Steps, News, Failure>(), fields);
  return formatted("{}+{:08x}", CLR_VERSION, checksum_of(bytes_of(fields), revision));
}

std::string greeting(uint64_t room) { return formatted("{} {} {}\n", greeting_word, version(), room); }

uint64_t room_in(const std::string& folder) { return std::filesystem::space(folder).available / 4; }

template <class Kind>
Message encoded(const Kind& value) {
  CompactOutput archive;
  archive(Field{value});
  const ByteSpan bytes = archive.enveloped(Kind::record_kind);
  return {Kind::record_kind, {bytes.begin(), bytes.end()}};
}

template <class Kind>
Kind decoded(const Message& message) {
  if (message.kind != Kind::record_kind) throw Error(formatted("a message is not the {} that is due", Kind::kind_name));
  ByteSpan bytes = message.body;
  CompactInput archive;
  archive.rest = take_envelope(bytes).body;
  Kind value;
  archive(Field{value});
  return value;
}

#define CLR_MESSAGE(Kind)                \
  template Message encoded(const Kind&); \
  template Kind decoded(const Message&);
CLR_MESSAGE(Inquiry)
CLR_MESSAGE(Devices)
CLR_MESSAGE(Start)
CLR_MESSAGE(Steps)
CLR_MESSAGE(News)
CLR_MESSAGE(Failure)

}  // namespace clr::remote

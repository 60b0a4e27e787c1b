#include "replay/run/remote/relay.hpp"

#include <cstring>
#include <utility>

#include "replay/os/stopwatch.hpp"
#include "replay/run/local_session.hpp"

namespace clr::remote {
namespace {

constexpr double seconds_between_news = 0.1;
constexpr size_t most_entries_in_news = 4096;

class Relay {
 public:
  Relay(Link& link, ConversationId conversation, const Target& target, SessionOptions options, bool is_timed)
      : link_(link),
        conversation_(conversation),
        session_(target.driver, target.index, hooked(std::move(options), is_timed)) {}

  void run() {
    while (!session_.stop() && !link_.is_over(conversation_)) {
      if (const std::optional<Message> message = link_.receive(conversation_, between_looks))
        run(decoded<Steps>(*message));
    }
  }

 private:
  SessionOptions hooked(SessionOptions options, bool is_timed) {
    options.on_record = [this](Record&& record) {
      append_bytes(news_.records, encoder_.encode(record));
      tell_if_much();
    };
    options.on_chunk = [this](const Hash& name, ByteSpan bytes) {
      const bool is_shared = link_.share(name, bytes);
      news_.chunks.push_back({name, is_shared ? Bytes() : Bytes(bytes.begin(), bytes.end())});
      if (!is_shared) tell();
      tell_if_much();
    };
    options.on_progress = [this](CommandNumber command) {
      require_wanted();
      news_.progress = command;
      if (since_told_.seconds() > seconds_between_news) tell();
    };
    if (!is_timed) return options;
    options.on_time = [this](const CommandTime& time) {
      news_.times.push_back(time);
      tell_if_much();
    };
    return options;
  }

  void run(const Steps& steps) {
    session_.set_timeout(std::bit_cast<double>(steps.timeout_bits));
    for (ByteSpan rest = steps.messages; !rest.empty();) {
      MessageHeader header;
      std::memcpy(&header, take_bytes(rest, sizeof header).data(), sizeof header);
      Step step;
      decode_step(header, take_bytes(rest, header.size), decoder_, step);
      session_.send(std::move(step));
    }
    if (steps.drains) session_.drain();
    news_.taken = steps.messages.size();
    if (steps.drains || session_.stop()) conclude();
    tell();
  }

  void conclude() {
    news_.output = session_.take_output();
    news_.diagnostics = session_.take_diagnostics();
    news_.blame_is_doubtful = session_.blame_is_doubtful();
    news_.drained = true;
    if (session_.stop()) append_bytes(news_.records, encoder_.encode(*session_.stop()));
  }

  /// While the link is behind, the worker is not read, and so waits.
  void tell_if_much() {
    if (news_.records.size() >= batch_size || news_.chunks.size() + news_.times.size() >= most_entries_in_news) tell();
    while (!link_.wait_for_capacity(between_looks)) require_wanted();
  }

  void tell() {
    link_.send(conversation_, encoded(std::exchange(news_, {.progress = news_.progress})));
    since_told_ = {};
  }

  void require_wanted() const {
    if (link_.is_over(conversation_)) throw Error("the session is over");
  }

  Link& link_;
  ConversationId conversation_;
  Encoder encoder_;
  Decoder decoder_;
  News news_;
  Stopwatch since_told_;
  LocalSession session_;
};

}  // namespace

void relay_session(Link& link, ConversationId conversation, const Target& target, SessionOptions options,
                   bool is_timed) {
  Relay(link, conversation, target, std::move(options), is_timed).run();
}

}  // namespace clr::remote

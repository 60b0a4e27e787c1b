#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "replay/os/handle.hpp"
#include "replay/run/chunk_file.hpp"
#include "trace/container.hpp"

namespace clr::remote {

using ConversationId = uint64_t;

struct Message {
  uint32_t kind = 0;  ///< Not zero.
  Bytes body;
};

/// One end of a stream of bytes between two machines. It carries any number of conversations at once, and chunks, which
/// both ends keep so that none crosses twice. All of it travels in the frames of a trace file, which are compressed and
/// checksummed. Two threads move the bytes, so a conversation never waits for another. Any thread may use it.
class Link {
 public:
  enum class End : uint8_t { near, far };

  /// The handles have to outlive it, and their other ends have to go before it does. `room` is how many bytes of chunks
  /// it may send, and also receive.
  Link(End end, const os::Handle& input, const os::Handle& output, ChunkFile& chunks, uint64_t room);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  /// At the near end.
  ConversationId open();
  /// At the far end: those that the near end has opened since.
  std::vector<ConversationId> take_arrivals(std::chrono::milliseconds patience);
  /// Only the near end opens and ends a conversation. The far end closes its side once it has seen that.
  void close(ConversationId conversation);
  bool is_over(ConversationId conversation) const;

  /// Never waits.
  void send(ConversationId conversation, const Message& message);
  std::optional<Message> receive(ConversationId conversation, std::chrono::milliseconds patience);
  /// Sees to it that the other end has a chunk before it gets any later message. Returns false if there is no room.
  bool share(const Hash& name, ByteSpan bytes);
  bool has_shared(const Hash& name) const;
  /// Returns false if much is still waiting to be sent after that time.
  bool wait_for_capacity(std::chrono::milliseconds patience);

  /// Why nothing more will arrive. Empty while all is well.
  std::string failure() const;

  static constexpr std::string_view closed = "the connection was closed";

 private:
  struct Mailbox {
    std::deque<Message> messages;
    uint64_t bytes = 0;
    bool is_over = false;
  };

  void post(ByteSpan frames);
  void write_all();
  void read_all();
  void read_exactly(std::span<uint8_t> into);
  void deliver(ConversationId conversation, Message message);
  void fail(const std::string& reason);

  End end_;
  const os::Handle& input_;
  const os::Handle& output_;
  ChunkFile& chunks_;
  uint64_t room_;

  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable posted_;
  std::condition_variable written_;
  std::map<ConversationId, Mailbox> mailboxes_;
  std::vector<ConversationId> arrivals_;
  ConversationId last_opened_ = 0;
  Bytes outgoing_;
  uint64_t shared_bytes_ = 0;
  std::string failure_;

  std::thread reader_{&Link::read_all, this};
  std::thread writer_{&Link::write_all, this};
};

}  // namespace clr::remote

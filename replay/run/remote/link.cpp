#include "replay/run/remote/link.hpp"

#include <utility>

#include "replay/run/protocol.hpp"
#include "trace/packing.hpp"

namespace clr::remote {
namespace {

/// A message is cut into frames of this kind, which is packed with no filter. Their header has the conversation in
/// `refers_back`, the message's kind in `commands` and, in `launches`, whether more of it follows.
constexpr FrameKind piece_kind = FrameKind::index;
constexpr uint32_t closing_kind = 0;
/// Its messages only show that the sender lives.
constexpr ConversationId no_conversation = 0;
constexpr size_t most_waiting_bytes = 4U << 20;
constexpr int longest_silence_seconds = 30;

Bytes frames_of(ConversationId conversation, const Message& message) {
  Bytes frames;
  ByteSpan rest = message.body;
  do {
    const ByteSpan piece = take_bytes(rest, std::min<size_t>(rest.size(), largest_small_frame));
    FrameBatch batch;
    batch.add(piece_kind, piece, {message.kind, rest.empty() ? 0U : 1U}, conversation);
    append_bytes(frames, batch.bytes());
  } while (!rest.empty());
  return frames;
}

}  // namespace

Link::Link(End end, const os::Handle& input, const os::Handle& output, ChunkFile& chunks, uint64_t room)
    : end_(end), input_(input), output_(output), chunks_(chunks), room_(room) {}

Link::~Link() {
  fail(std::string(closed));
  reader_.join();
  writer_.join();
}

ConversationId Link::open() {
  const std::lock_guard lock(mutex_);
  mailboxes_.try_emplace(++last_opened_);
  return last_opened_;
}

std::vector<ConversationId> Link::take_arrivals(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, patience, [&] { return !arrivals_.empty() || !failure_.empty(); });
  return std::exchange(arrivals_, {});
}

void Link::close(ConversationId conversation) {
  if (end_ == End::near) send(conversation, {closing_kind, {0}});
  const std::lock_guard lock(mutex_);
  mailboxes_.erase(conversation);
}

bool Link::is_over(ConversationId conversation) const {
  const std::lock_guard lock(mutex_);
  return !failure_.empty() || mailboxes_.at(conversation).is_over;
}

void Link::send(ConversationId conversation, const Message& message) {
  const Bytes frames = frames_of(conversation, message);
  const std::lock_guard lock(mutex_);
  post(frames);
}

std::optional<Message> Link::receive(ConversationId conversation, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  Mailbox& mailbox = mailboxes_.at(conversation);
  const auto has_news = [&] { return !mailbox.messages.empty() || mailbox.is_over || !failure_.empty(); };
  if (patience.count() > 0) arrived_.wait_for(lock, patience, has_news);
  if (mailbox.messages.empty()) return std::nullopt;
  Message message = std::move(mailbox.messages.front());
  mailbox.messages.pop_front();
  mailbox.bytes -= message.body.size();
  return message;
}

// Under the lock, since a chunk that is in the file but not yet posted would be overtaken by a message that names it.
bool Link::has_shared(const Hash& name) const {
  const std::lock_guard lock(mutex_);
  return chunks_.has(name);
}

bool Link::share(const Hash& name, ByteSpan bytes) {
  if (has_shared(name)) return true;
  if (const std::lock_guard lock(mutex_); shared_bytes_ + bytes.size() + sizeof(FrameHeader) > room_) return false;
  FrameBatch batch;
  // Bytes that do not have that name would never be found.
  if (batch.add(FrameKind::chunk, bytes) != name) return false;
  const std::lock_guard lock(mutex_);
  if (chunks_.has(name)) return true;
  if (shared_bytes_ + batch.bytes().size() > room_) return false;
  chunks_.append(batch.bytes());
  shared_bytes_ += batch.bytes().size();
  post(batch.bytes());
  return true;
}

bool Link::wait_for_capacity(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  written_.wait_for(lock, patience, [&] { return outgoing_.size() < most_waiting_bytes || !failure_.empty(); });
  return outgoing_.size() < most_waiting_bytes;
}

std::string Link::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Link::post(ByteSpan frames) {
  if (!failure_.empty()) return;
  append_bytes(outgoing_, frames);
  posted_.notify_one();
}

void Link::fail(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (failure_.empty()) failure_ = reason;
  for (std::condition_variable* each : {&arrived_, &posted_, &written_}) each->notify_all();
}

void Link::write_all() {
  const Bytes sign_of_life = frames_of(no_conversation, {closing_kind, {0}});
  for (Bytes taken;; taken.clear()) {
    {
      std::unique_lock lock(mutex_);
      posted_.wait_for(lock, std::chrono::seconds(1), [&] { return !outgoing_.empty() || !failure_.empty(); });
      if (!failure_.empty()) return;
      taken.swap(outgoing_);
      written_.notify_all();
    }
    if (taken.empty() && end_ == End::far) taken = sign_of_life;
    // The reader reports the end, once it has read what was sent before it.
    if (!os::send(output_, taken)) return;
  }
}

// Only the near end gives up on silence, since a user may have suspended it. Seconds are counted and not read from a
// clock for the same reason.
void Link::read_exactly(std::span<uint8_t> into) {
  for (int silent_seconds = 0; !into.empty();) {
    if (end_ == End::near && !os::wait_for_bytes(input_, std::chrono::seconds(1))) {
      if (++silent_seconds < longest_silence_seconds) continue;
      throw Error(formatted("nothing has come from it for {} s", silent_seconds));
    }
    const size_t count = os::receive(input_, into);
    if (count == 0) throw Error(std::string(closed));
    into = into.subspan(count);
    silent_seconds = 0;
  }
}

void Link::read_all() try {
  const auto require = [](bool holds) {
    if (!holds)
      throw Error("what arrives is damaged; the connection has to pass all bytes unchanged, with no terminal");
  };
  Message message;
  Bytes frame;
  Bytes piece;
  for (uint64_t kept_bytes = 0;;) {
    FrameHeader header;
    read_exactly(writable_bytes(header));
    const bool is_chunk = header.kind == FrameKind::chunk;
    require(header.checksum == header_checksum(header) && is_valid(header) && (is_chunk || header.kind == piece_kind));
    frame.resize(header.size_in_file());
    std::ranges::copy(raw_bytes(header), frame.begin());
    const std::span<uint8_t> stored = std::span(frame).subspan(sizeof header);
    read_exactly(stored);
    if (is_chunk) {
      kept_bytes += frame.size();
      require(kept_bytes <= room_ && stored_bytes_intact(header, stored));
      chunks_.append(frame);
      continue;
    }
    require(unpack_frame(
        header, [&](std::span<uint8_t> into) { std::ranges::copy(stored, into.begin()); }, piece));
    append_bytes(message.body, piece);
    message.kind = header.counts.commands;
    require(end_ == End::far || message.body.size() <= 2 * longest_message);
    if (header.counts.launches == 0) deliver(header.refers_back, std::exchange(message, {}));
  }
} catch (const std::exception& error) {
  fail(error.what());
}

void Link::deliver(ConversationId conversation, Message message) {
  const std::lock_guard lock(mutex_);
  if (!mailboxes_.contains(conversation)) {
    if (end_ == End::near || message.kind == closing_kind) return;
    arrivals_.push_back(conversation);
  }
  Mailbox& mailbox = mailboxes_[conversation];
  if (message.kind == closing_kind) {
    mailbox.is_over = true;
  } else {
    mailbox.bytes += message.body.size();
    if (end_ == End::near && mailbox.bytes > 2 * longest_message) throw Error("it sends more than it was asked for");
    mailbox.messages.push_back(std::move(message));
  }
  arrived_.notify_all();
}

}  // namespace clr::remote

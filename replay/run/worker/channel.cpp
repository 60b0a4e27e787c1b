#include "replay/run/worker/channel.hpp"

#include <cstring>

#include "replay/rewrite/rewrite.hpp"

namespace clr::worker {

Channel::Channel() {
  const os::Handle shared = os::inherited_handle(progress_handle);
  progress_ = std::static_pointer_cast<WorkerProgress>(os::map_shared_memory(shared, sizeof(WorkerProgress)));
  if (!progress_) throw Error("this program is a part of clreplay, and is started by it");
}

bool Channel::fill(size_t size) {
  constexpr size_t read_size = 128U << 10;
  while (incoming_.size() - used_ < size) {
    incoming_.erase(incoming_.begin(), incoming_.begin() + static_cast<ptrdiff_t>(used_));
    used_ = 0;
    const size_t held = incoming_.size();
    incoming_.resize(held + read_size);
    incoming_.resize(held + os::receive(handle_, std::span(incoming_).subspan(held)));
    if (incoming_.size() == held) return false;
    tick();
  }
  return true;
}

bool Channel::receive(MessageHeader& header, Step& step) {
  if (!fill(sizeof header)) return false;
  std::memcpy(&header, &incoming_[used_], sizeof header);
  if (!fill(sizeof header + header.size)) return false;
  const ByteSpan body = ByteSpan(incoming_).subspan(used_ + sizeof header, header.size);
  used_ += sizeof header + header.size;
  if (header.kind == MessageKind::step) decode_step(header, body, decoder_, step);
  return true;
}

void Channel::send(MessageKind kind, CommandNumber command, ByteSpan first, ByteSpan second) {
  Bytes message;
  message.reserve(sizeof(MessageHeader) + first.size() + second.size());
  const MessageHeader header{kind, 0, command, first.size() + second.size()};
  for (const ByteSpan part : {raw_bytes(header), first, second}) append_bytes(message, part);
  if (!os::send(handle_, message)) std::_Exit(1);
  tick();
}

void Channel::working_on(CommandNumber command, uint64_t other_launches) {
  if (command != 0 && command < first_added_number) progress_->command = command;
  progress_->other_launches = other_launches;
  tick();
}

}  // namespace clr::worker

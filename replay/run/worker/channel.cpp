#include "replay/run/worker/channel.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "replay/rewrite/rewrite.hpp"

namespace clr::worker {

Channel::Channel()
    : progress_(static_cast<WorkerProgress*>(
          mmap(nullptr, sizeof(WorkerProgress), PROT_READ | PROT_WRITE, MAP_SHARED, progress_descriptor, 0))) {
  if (progress_ == MAP_FAILED) throw Error("this program is a part of clreplay, and is started by it");
  close(progress_descriptor);
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
}

bool Channel::fill(size_t size) {
  constexpr size_t read_size = 128U << 10;
  while (incoming_.size() - used_ < size) {
    incoming_.erase(incoming_.begin(), incoming_.begin() + static_cast<ptrdiff_t>(used_));
    used_ = 0;
    const size_t held = incoming_.size();
    incoming_.resize(held + read_size);
    const ssize_t count = read(channel_descriptor, &incoming_[held], read_size);
    incoming_.resize(held + static_cast<size_t>(std::max<ssize_t>(count, 0)));
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    tick();
  }
  return true;
}

bool Channel::receive(MessageHeader& header, Step& step) {
  if (!fill(sizeof header)) return false;
  std::memcpy(&header, &incoming_[used_], sizeof header);
  if (!fill(sizeof header + header.size)) return false;
  ByteSpan body = ByteSpan(incoming_).subspan(used_ + sizeof header, header.size);
  used_ += sizeof header + header.size;
  if (header.kind != MessageKind::step) return true;
  step.drop_annotations();
  step.number = header.command;
  decoder_.decode_command(body, step.command);
  while (!body.empty()) {
    Record record = decoder_.decode(body);
    step.returned |= std::holds_alternative<Command>(record);
    annotate(step, std::move(record));
  }
  return true;
}

void Channel::send(MessageKind kind, CommandNumber command, ByteSpan first, ByteSpan second) {
  Bytes message;
  message.reserve(sizeof(MessageHeader) + first.size() + second.size());
  const MessageHeader header{kind, 0, command, first.size() + second.size()};
  for (const ByteSpan part : {raw_bytes(header), first, second}) append_bytes(message, part);
  for (ByteSpan rest = message; !rest.empty();) {
    const ssize_t count = ::send(channel_descriptor, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) _exit(1);
    rest = rest.subspan(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
  tick();
}

void Channel::send(const Record& record) { send(MessageKind::record, 0, encoder_.encode(record)); }

void Channel::warn(const std::string& text) {
  if (std::find(warned_.begin(), warned_.end(), text) != warned_.end()) return;
  warned_.push_back(text);
  send(Note{NoteKind::warning, text});
}

void Channel::working_on(CommandNumber command, uint64_t other_launches) {
  if (command != 0 && command < first_added_number) progress_->command = command;
  progress_->other_launches = other_launches;
  tick();
}

}  // namespace clr::worker

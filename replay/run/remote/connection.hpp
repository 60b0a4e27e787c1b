#pragma once

#include "replay/run/remote/address.hpp"
#include "replay/run/remote/messages.hpp"

namespace clr::remote {

/// The near end of a link, and the command that carries it. A process has one for each machine, until it ends.
class Connection {
 public:
  /// Throws ConnectionLost if the machine cannot be reached, or has another version.
  static Connection& to(const Address& address);
  explicit Connection(Address address);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  Link& link() { return *link_; }
  const ChunkSource& chunks() const { return *chunks_; }
  const std::string& machine() const { return address_.machine; }
  /// Throws ConnectionLost once nothing more can arrive, and Interrupted.
  void require_alive();
  /// For what the far end should not have sent.
  [[noreturn]] void refuse(const Error& error) const;

 private:
  std::string read_line();
  uint64_t read_greeting();
  std::string last_words();

  Address address_;
  os::Handle input_;
  os::Handle output_;
  os::Handle errors_;
  std::optional<Process> carrier_;
  std::mutex carrier_mutex_;
  std::optional<ChunkFile> chunks_;
  std::optional<Link> link_;
};

/// For a process that is one of so many, which all keep chunks in the same folders.
void share_disk_among(size_t processes);

/// One conversation, from the near end.
class Conversation {
 public:
  explicit Conversation(Connection& over) : connection(over), id_(over.link().open()) {}
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() { connection.link().close(id_); }

  void send(const Message& message) { connection.link().send(id_, message); }
  /// Throws what has failed at the far end, and ConnectionLost.
  template <class Kind>
  std::optional<Kind> receive(std::chrono::milliseconds patience) {
    const std::optional<Message> message = next(patience);
    try {
      return message ? std::optional(decoded<Kind>(*message)) : std::nullopt;
    } catch (const Error& error) {
      connection.refuse(error);
    }
  }

  Connection& connection;

 private:
  std::optional<Message> next(std::chrono::milliseconds patience);

  ConversationId id_;
};

/// The device that the address names or, if it names none, all that the machine has. It has no optional parts, since
/// those of this machine are used.
Installation inspect_machine(const Address& address);

}  // namespace clr::remote

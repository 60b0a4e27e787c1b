#include "replay/run/remote/connection.hpp"

#include "replay/os/console.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/os/scratch.hpp"
#include "replay/os/stopwatch.hpp"
#include "replay/run/session.hpp"
#include "replay/sandbox/settings.hpp"
#include "replay/text/terminal.hpp"
#include "trace/numbers.hpp"

namespace clr::remote {
namespace {

constexpr size_t longest_log = 4000;
constexpr size_t longest_preamble = 64U << 10;
constexpr std::chrono::seconds time_to_end{2};
/// In seconds. At a terminal, the user may be looking for a password.
constexpr double longest_unattended_login = 120;
size_t processes_on_disk = 1;

/// Each of its lines indented, on a line of its own.
std::string quotation(std::string_view text) {
  std::string lines;
  for (const std::string& line : split(trimmed(text), '\n')) lines += formatted("\n  {}", trimmed(line));
  return lines;
}

}  // namespace

void share_disk_among(size_t processes) { processes_on_disk = std::max<size_t>(processes, 1); }

Connection& Connection::to(const Address& address) {
  static std::mutex mutex;
  static std::map<std::string, Connection> connections;
  const std::lock_guard lock(mutex);
  return connections.try_emplace(address.machine, address).first->second;
}

Connection::Connection(Address address) : address_(std::move(address)) {
  std::vector<std::string> command = address_.command();
  // Windows would look in the working folder first, which may hold what a stranger has sent.
  if (const std::string name = command[0]; !std::filesystem::path(name).has_parent_path()) {
    command[0] = find_program(name);
    if (command[0].empty())
      throw ConnectionLost(formatted("{} cannot be reached: {} is not installed", machine(), name));
  }
  const std::string scratch = usual_scratch_place();
  errors_ = os::open_temporary_log(scratch);
  chunks_.emplace(File::temporary_beside(scratch + "/"));
  {
    os::Handle carriers_input;
    os::Handle carriers_output;
    std::tie(output_, carriers_input) = os::make_channel();
    std::tie(input_, carriers_output) = os::make_channel();
    // It is no helper, since ssh may need the terminal to ask for a password.
    carrier_.emplace(Launching{command, {}, &carriers_input, &carriers_output, &errors_});
  }
  const uint64_t room = std::min(read_greeting(), room_in(scratch)) / processes_on_disk;
  os::send(output_, bytes_of(greeting(room) + (is_sandboxed() ? "confined\n" : "unconfined\n")));
  link_.emplace(Link::End::near, input_, output_, *chunks_, room);
}

// The far end clears up when its input ends.
Connection::~Connection() {
  os::finish_sending(output_);
  carrier_->poll(time_to_end);
  os::finish_receiving(input_);
}

// Byte by byte, since frames follow.
std::string Connection::read_line() {
  std::string line;
  for (uint8_t letter = 0; letter != '\n' && line.size() < longest_preamble; line += static_cast<char>(letter)) {
    for (const Stopwatch silence; !os::wait_for_bytes(input_, between_looks);) {
      throw_if_interrupted();
      if (silence.seconds() > longest_unattended_login && !os::is_terminal(stderr))
        throw ConnectionLost(
            formatted("{} has not answered for {} s{}", machine(), longest_unattended_login, last_words()));
    }
    if (os::receive(input_, {&letter, 1}) == 0) break;
  }
  return line;
}

uint64_t Connection::read_greeting() {
  // A login script may print before clreplay starts.
  std::string preamble;
  for (std::string line; preamble.size() < longest_preamble && !(line = read_line()).empty(); preamble += line) {
    const std::vector<std::string> words = split(trimmed(line), ' ');
    if (words.size() < 2 || words[0] != greeting_word) continue;
    if (words[1] != version()) {
      throw ConnectionLost(formatted("{} has clreplay {}, and this is {}; both machines need the same version",
                                     machine(), one_line(words[1]), version()));
    }
    if (const auto room = whole_number(words.back()); room && !line.ends_with("\r\n")) return *room;
    throw ConnectionLost(machine() + " changes the bytes that it passes; the connection may not use a terminal");
  }
  throw_if_interrupted();
  throw ConnectionLost(
      formatted("clreplay could not be started on {}{}{}\nThat machine needs clreplay {} on its path, or where "
                "CLREPLAY_REMOTE_PROGRAM says.",
                machine(), last_words(), quotation(preamble.substr(0, longest_log)), CLR_VERSION));
}

std::string Connection::last_words() {
  const std::lock_guard lock(carrier_mutex_);
  const std::optional<Exit> exit = carrier_->poll(time_to_end);
  const std::string log = os::read_log(errors_, longest_preamble);
  const std::string_view said = trimmed(std::string_view(log).substr(log.size() - std::min(log.size(), longest_log)));
  const char* name = environment_variable("CLREPLAY_SSH").empty() ? "ssh" : "the command in CLREPLAY_SSH";
  return (exit ? formatted(": {} {}", name, exit->text()) : "") + quotation(said);
}

void Connection::require_alive() {
  const std::string failure = link_->failure();
  // Ctrl-C ends ssh too.
  throw_if_interrupted();
  if (failure.empty()) return;
  const std::string reason = failure == Link::closed ? last_words() : ": " + failure;
  throw_if_interrupted();
  throw ConnectionLost(formatted("the connection to {} was lost, so there is no verdict{}", machine(), reason));
}

void Connection::refuse(const Error& error) const {
  throw ConnectionLost(formatted("{} sends what makes no sense: {}", machine(), error.what()));
}

std::optional<Message> Conversation::next(std::chrono::milliseconds patience) {
  std::optional<Message> message = connection.link().receive(id_, patience);
  if (!message) connection.require_alive();
  if (!message || message->kind != Failure::record_kind) return message;
  const auto failure = decoded<Failure>(*message);
  if (failure.is_missing_feature) throw MissingFeatureAt(failure.command, failure.text);
  throw Error(formatted("on {}, {}", connection.machine(), failure.text));
}

Installation inspect_machine(const Address& address) {
  Conversation conversation(Connection::to(address));
  conversation.send(encoded(Inquiry{address.device}));
  std::optional<Devices> answer;
  while (!answer) answer = conversation.receive<Devices>(between_looks);
  announce_missing_sandbox(address.machine, answer->why_no_sandbox);
  Installation found{{}, std::move(answer->problems), std::move(answer->explanation)};
  for (FarDevice& each : answer->devices) {
    const Driver driver{.library = each.library, .remote = {address.machine, address.device, answer->origin}};
    found.targets.push_back({driver, each.index, std::move(each.device)});
  }
  if (!address.device.empty() && found.targets.size() != 1) conversation.connection.refuse(Error("it names no device"));
  return found;
}

}  // namespace clr::remote

#include "replay/run/remote/server.hpp"

#include <future>
#include <list>

#include "replay/os/interrupt.hpp"
#include "replay/os/scratch.hpp"
#include "replay/run/remote/address.hpp"
#include "replay/run/remote/relay.hpp"
#include "replay/sandbox/driver_cache.hpp"
#include "replay/sandbox/settings.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/numbers.hpp"

namespace clr::remote {
namespace {

std::string read_line(const os::Handle& input) {
  std::string line;
  for (uint8_t letter = 0; os::receive(input, {&letter, 1}) == 1 && letter != '\n';) line += static_cast<char>(letter);
  return line;
}

/// Returns the room for chunks.
uint64_t greet(const os::Handle& input, const os::Handle& output) {
  // A login script may have left a line unfinished.
  os::send(output, bytes_of("\n" + greeting(room_in(usual_scratch_place()))));
  const std::vector<std::string> words = split(read_line(input), ' ');
  if (words.size() != 3 || words[0] != greeting_word || words[1] != version())
    throw Error(
        formatted("{} is for another clreplay of this version to start, as --device ssh://HOST/D does", serve_option));
  if (read_line(input) == "unconfined") switch_sandbox_off();
  return whole_number(words[2]).value_or(0);
}

/// Gives each conversation a thread.
class Server {
 public:
  Server(Link& link, const ScratchFolder& scratch) : link_(link), scratch_(scratch) {}

  void run() {
    while (link_.failure().empty()) {
      throw_if_interrupted();
      for (const ConversationId each : link_.take_arrivals(between_looks))
        threads_.push_back(std::async(std::launch::async, [this, each] { converse(each); }));
      threads_.remove_if(
          [](const auto& each) { return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    }
  }

 private:
  void converse(ConversationId conversation) {
    try {
      const Message first = link_.receive(conversation, {}).value();
      if (first.kind == Inquiry::record_kind) {
        link_.send(conversation, encoded(answer(decoded<Inquiry>(first))));
      } else {
        relay(conversation, decoded<Start>(first));
      }
    } catch (const MissingFeatureAt& missing) {
      link_.send(conversation, encoded(Failure{missing.what(), true, missing.command}));
    } catch (const std::bad_alloc&) {
      link_.send(conversation, encoded(Failure{"out of memory"}));
    } catch (const std::exception& error) {
      link_.send(conversation, encoded(Failure{error.what()}));
    }
    // Steps may still be on their way.
    while (!link_.is_over(conversation)) {
      throw_if_interrupted();
      link_.receive(conversation, between_looks);
    }
    link_.close(conversation);
  }

  Target choose(const std::string& name) {
    if (Address::parse(name))
      throw Error("a device has to be this machine's own; ssh's ProxyJump reaches a further one");
    const std::lock_guard lock(mutex_);
    if (!chosen_.contains(name)) chosen_.emplace(name, catalog_.choose(name));
    return chosen_.at(name);
  }

  Devices answer(const Inquiry& inquiry) {
    const Installation found = inquiry.device.empty() ? inspect_devices() : Installation{{choose(inquiry.device)}};
    Devices devices{{}, found.problems, found.explanation, why_no_sandbox(), describe_origin("")};
    for (const Target& each : found.targets) devices.devices.push_back({each.driver.library, each.index, each.device});
    return devices;
  }

  void relay(ConversationId conversation, const Start& start) {
    Target target = choose(start.name);
    if (!same_driver_and_device(target.device, start.device))
      throw Error(formatted("\"{}\" was {}, and now is {}", start.name, device_label(start.device),
                            device_label(target.device)));
    for (const Variable& each : start.set) target.driver.environment[each.name] = each.value;
    for (const std::string& name : start.unset) target.driver.environment[name] = std::nullopt;
    SessionOptions options{.chunk_file = scratch_.file("chunks")};
    if (start.cache_is_temporary) {
      target.driver.cache = scratch_.file(hashed_cache_name(start.cache));
      std::filesystem::create_directory(target.driver.cache);
    } else if (!start.cache.empty()) {
      options.cache_name = hashed_cache_name(start.cache);
    }
    relay_session(link_, conversation, target, std::move(options), start.is_timed);
  }

  Link& link_;
  const ScratchFolder& scratch_;
  std::mutex mutex_;
  Catalog catalog_;
  std::map<std::string, Target> chosen_;
  std::list<std::future<void>> threads_;
};

}  // namespace

// The link is never destroyed, since nothing can end its wait for the standard input.
void serve() {
  const auto [input, output] = os::take_standard_streams();
  std::optional<ChunkFile> chunks;
  std::optional<Link> link;
  std::string problem;
  try {
    const uint64_t room = greet(input, output);
    const ScratchFolder scratch;
    chunks.emplace(File::claim(scratch.file("chunks")).value());
    Server(link.emplace(Link::End::far, input, output, *chunks, room), scratch).run();
    if (link->failure() != Link::closed) problem = link->failure();
  } catch (const std::exception& error) {
    problem = error.what();
  } catch (const Interrupted&) {
    problem = "it was told to end";
  }
  if (!problem.empty()) print_to_stderr(formatted("clreplay: {}\n", problem));
  std::_Exit(problem.empty() ? 0 : 2);
}

}  // namespace clr::remote

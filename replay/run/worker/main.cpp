// The only part of clreplay that calls OpenCL. Compilers abort, kernels hang and drivers bring their own LLVM, so it is
// a process of its own: clreplay-worker INDEX/DEVICES|list|list-briefly SCRATCH [TRACE...]

#include <cstdio>
#include <filesystem>
#include <list>

#include "replay/os/this_process.hpp"
#include "replay/run/chunk_file.hpp"
#include "replay/run/worker/executor.hpp"
#include "replay/sandbox/confined/confine.hpp"
#include "trace/text.hpp"
#include "trace/trace_file.hpp"

namespace clr::worker {
namespace {

/// Empty unless the worker is wrapped.
std::filesystem::path users_folder;

/// Leaves the terminal to the wrapper, and writes to the session's files. An earlier worker may have used up the steps.
void settle_under_wrapper(const std::string& scratch, const Channel& channel) {
  if (channel.current() != 0) {
    std::fputs("clreplay: a replay runs only once; to run it again, quit and start clreplay anew\n", stderr);
    std::_Exit(2);
  }
  std::error_code removed;
  users_folder = std::filesystem::current_path(removed);
  os::redirect_standard_streams(scratch + "/input", scratch + "/output", scratch + "/errors");
}

void describe_devices(Channel& channel, const std::string& job) {
  std::string problem;
  std::vector<Found> devices = find_devices(problem);
  if (job == "list") {
    for (Found& found : devices) found.description.formats = supported_formats(found);
  }
  const std::string driver = os::library_path(open_driver());
  for (const std::string& each : os::loaded_libraries()) {
    std::error_code not_a_file;
    const std::string path = std::filesystem::canonical(each, not_a_file).generic_string();
    if (!not_a_file) channel.send(MessageKind::library, each == driver ? 1 : 0, bytes_of(path));
  }
  for (const Found& found : devices) channel.send(found.description);
  if (devices.empty()) channel.warn(problem);
  channel.send(MessageKind::drained);
}

[[noreturn]] void leave() {
  std::fflush(nullptr);
  // Under a wrapper it exits in full: profilers write their results at exit, in the working directory.
  std::error_code unreachable;
  std::filesystem::current_path(users_folder, unreachable);
  if (!unreachable) std::exit(0);
  // Without destructors: releasing what the application did not release could crash or block in the driver.
  std::_Exit(0);
}

[[noreturn]] void serve(Channel& channel, const std::vector<std::string>& arguments) {
  // Opened first, so that the sandbox needs no way to where they are.
  std::list<TraceFile> traces;
  std::vector<const ChunkSource*> sources;
  for (size_t at = 2; at < arguments.size(); ++at) sources.push_back(&traces.emplace_back(arguments[at]));
  std::optional<ChunkFile> received;
  if (const std::string path = environment_variable(chunk_file_variable); !path.empty())
    sources.push_back(&received.emplace(File::open_to_read(path)));
  const ChunkSources chunks(sources);
  confine_if_asked(arguments[1]);
  for (const std::string& name : os::environment_names()) {
    if (name.starts_with(workers_variable_prefix))
      os::set_environment_variable(name.substr(workers_variable_prefix.size()), environment_variable(name.c_str()));
  }

  std::string problem;
  const std::vector<Found> devices = find_devices(problem);
  const size_t index = std::stoul(arguments[0]);
  const size_t count = std::stoul(arguments[0].substr(arguments[0].find('/') + 1));
  if (devices.empty()) throw Error("the device has gone: " + problem);
  // The index would mean another device.
  if (devices.size() != count)
    throw Error(formatted("the driver showed {}, and now shows {}", counted(count, "device"), devices.size()));
  Executor executor(devices.at(index), channel, chunks, arguments[1] + std::string(workers_folder));
  try {
    MessageHeader header;
    for (Step step; channel.receive(header, step);) {
      if (header.kind == MessageKind::step) {
        executor.execute(step);
      } else if (header.kind == MessageKind::timing) {
        channel.wants_times = true;
      } else if (header.kind == MessageKind::grouping) {
        channel.allows_groups = true;
      } else {
        executor.drain();
        std::fflush(nullptr);
        channel.send(MessageKind::drained);
      }
    }
  } catch (const Refusal& refusal) {
    std::fflush(nullptr);
    channel.send(Stop{StopKind::failed, refusal.command != 0 ? refusal.command : channel.current(), refusal.reason,
                      refusal.log});
  } catch (const MissingFeature& missing) {
    channel.send(MessageKind::missing_feature, channel.current(), bytes_of(missing.what()));
  } catch (const std::bad_alloc&) {
    channel.send(MessageKind::error, 0, bytes_of(formatted("out of memory at command {}", channel.current())));
  } catch (const std::exception& error) {
    channel.send(MessageKind::error, 0, bytes_of(formatted("{} (at command {})", error.what(), channel.current())));
  }
  leave();
}

}  // namespace
}  // namespace clr::worker

int main(int count, char** values) {
  using namespace clr;
  os::prepare_process();
  std::optional<worker::Channel> channel;
  try {
    channel.emplace();
    const std::vector<std::string> arguments(values + 1, values + count);
    const std::string& scratch = arguments.at(1);
    if (std::getenv(wrapped_variable) != nullptr) worker::settle_under_wrapper(scratch, *channel);
    // What a kernel printed just before a crash is worth having.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);

    if (!arguments.at(0).starts_with("list")) worker::serve(*channel, arguments);
    worker::describe_devices(*channel, arguments[0]);
  } catch (const std::exception& error) {
    if (!channel) {
      std::fprintf(stderr, "%s\n", error.what());
      return 2;
    }
    channel->send(MessageKind::error, 0, bytes_of(error.what()));
  }
  worker::leave();
}

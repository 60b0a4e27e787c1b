#include "replay/sandbox/source_reader.hpp"

#include <filesystem>
#include <future>

#include "replay/os/interrupt.hpp"
#include "replay/sandbox/confined/landlock.hpp"
#include "replay/sandbox/policy.hpp"
#include "replay/sandbox/settings.hpp"

namespace clr {
namespace {

Grants grants_to_read(const std::vector<std::string>& folders) {
  Grants grants = users_grants();
  for (const std::string& folder : folders) grants.push_back({Right::read, folder});
  return grants;
}

Exit run_reader(const std::vector<std::string>& job, const std::vector<std::string>& arguments,
                const std::function<Grants()>& granted, const ScratchFolder& scratch) {
  Launching launching{.arguments = {installed_path(CLR_READER), scratch.path(), std::to_string(reader_seconds),
                                    std::to_string(reader_bytes)},
                      .helper = true};
  launching.arguments.insert(launching.arguments.end(), job.begin(), job.end());
  launching.arguments.insert(launching.arguments.end(), arguments.begin(), arguments.end());
  std::filesystem::create_directory(scratch.file("out"));
  launching.environment["TMPDIR"] = scratch.file("out");
  if (is_sandboxed()) {
    announce_missing_sandbox();
    const Grants grants = granted();
    write_grants(scratch.path(), grants);
    fit_environment(grants, launching.environment);
  }
  const os::Handle nothing = os::open_log(scratch.file("input"));
  const os::Handle log = os::open_log(scratch.file("log"));
  launching.input = &nothing;
  launching.output = launching.errors = &log;
  Process process(launching);
  // The limit is on the processor's time, which a busy machine does not change. This is for a reader that only waits.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10 * reader_seconds);
  while (!process.poll(std::chrono::milliseconds(10))) {
    throw_if_interrupted();
    if (std::chrono::steady_clock::now() > deadline) process.kill();
  }
  return process.wait();
}

}  // namespace

Exit run_on_source(const std::vector<std::string>& command, const ScratchFolder& scratch) {
  const auto granted = [&] {
    Grants grants = system_grants();
    grant_installation_of(command.at(0), grants);
    grants.insert(grants.end(), {{Right::read, scratch.path()}, {Right::write, scratch.file("out")}});
    return grants;
  };
  return run_reader({"run"}, command, granted, scratch);
}

bool survives_parsing(const std::string& libclang, const std::string& headers, const std::string& file,
                      const std::vector<std::string>& arguments, const ScratchFolder& scratch) {
  // With other files to see than the real parse has, a source could take another branch here.
  const auto granted = [&] { return grants_to_read({scratch.path(), headers}); };
  return run_reader({"parse", libclang, file}, arguments, granted, scratch).succeeded();
}

void with_files_only(const std::vector<std::string>& folders, const std::function<void()>& work) {
  static const bool is_possible = why_no_landlock().empty();
  if (!is_sandboxed() || !is_possible) return work();
  const Grants grants = grants_to_read(folders);
  std::async(std::launch::async, [&] {
    restrict_files(grants);
    work();
  }).get();
}

}  // namespace clr

#include "replay/archive/entry_process.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <fstream>
#include <sstream>

#include "replay/sandbox/settings.hpp"
#include "trace/text.hpp"

namespace clr {

/// Both ends are one program, so cereal's stock encoding serves.
template <class Archive, class Value>
auto serialize(Archive& archive, Value& value) -> decltype(void(value.fields())) {
  std::apply(archive, value.fields());
}

namespace {

void write_values(const std::string& path, const auto&... values) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(values...);
  write_whole_file(path, bytes.str());
}

void read_values(const std::string& path, auto&... values) {
  std::ifstream file(path, std::ios::binary);
  cereal::BinaryInputArchive{file}(values...);
}

}  // namespace

EntryProcess::EntryProcess(ArchiveEntry& entry, const Catalog& catalog) : entry_(entry) {
  write_values(scratch_.file("request"), entry, catalog, is_sandboxed());
  const os::Handle log = os::open_log(scratch_.file("log"));
  process_.emplace(Launching{.arguments = {own_executable(), std::string(entry_option), scratch_.path()},
                             .environment = {{"TMPDIR", scratch_.path()}},
                             .output = &log,
                             .errors = &log,
                             .helper = true});
}

// With time to stop its workers.
EntryProcess::~EntryProcess() { process_->kill(std::chrono::seconds(2)); }

bool EntryProcess::collect() {
  const std::optional<Exit> exit = process_->poll();
  if (exit && exit->succeeded()) read_values(scratch_.file("answer"), entry_.result, entry_.gaps);
  if (exit && !exit->succeeded()) entry_.result.reason = "the process that was checking it " + exit->text();
  return exit.has_value();
}

int judge_entry_in(const std::string& folder) try {
  ArchiveEntry entry;
  Catalog catalog;
  bool is_confined = true;
  read_values(folder + "/request", entry, catalog, is_confined);
  if (!is_confined) switch_sandbox_off();
  const auto start = std::chrono::steady_clock::now();
  judge_entry(entry, catalog);
  const auto taken = std::chrono::round<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  entry.result.seconds = std::chrono::duration<double>(taken).count();
  write_values(folder + "/answer", entry.result, entry.gaps);
  return 0;
} catch (const std::exception& error) {
  print_to_stderr(formatted("clreplay: {}\n", error.what()));
  return 2;
}

}  // namespace clr

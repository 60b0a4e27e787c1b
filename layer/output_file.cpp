#include "layer/output_file.hpp"

#include "layer/os/process.hpp"
#include "layer/per_process.hpp"
#include "trace/os/path.hpp"
#include "trace/os/system.hpp"
#include "trace/os/threads.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr::layer {
namespace {

std::string variable(const char* name) { return os::variable(name).value_or(""); }

bool switched_on(const char* name) {
  const std::string value = variable(name);
  return !value.empty() && value != "0";
}

std::string run_file(const char* name) { return variable(contract::run_variable) + "/" + name; }

void append_to_run_file(const char* name, std::string_view text) {
  if (started_by_record()) os::append_to_file(run_file(name), text);
}

std::string numbered(const std::string& name, unsigned number) {
  auto path = path_of(name);
  return path_text(path.replace_extension(path_of(formatted(".{}{}", number, path_text(path.extension())))));
}

HostStores host_stores_named(const std::string& name) {
  if (name.empty() || name == "auto") return HostStores::automatic;
  if (name == "compare") return HostStores::compare;
  if (name == "ignore") return HostStores::ignore;
  throw Error(formatted("{} {}: give auto, compare or ignore", contract::host_stores_variable, name));
}

Options options_from_variables() {
  Options chosen{.sync = switched_on(contract::sync_variable),
                 .prefer_source = switched_on(contract::prefer_source_variable),
                 .every_launch = switched_on(contract::every_launch_variable),
                 .window = {.paused = switched_on(contract::paused_variable)}};
  try {
    chosen.host_stores = host_stores_named(variable(contract::host_stores_variable));
    if (const std::string range = variable(contract::launches_variable); !range.empty())
      chosen.window.launches = NumberRange::parse(contract::launches_variable, range);
    if (const std::string size = variable(contract::keep_last_variable); !size.empty())
      chosen.window.keep_last = WindowOptions::parse_size(contract::keep_last_variable, size);
  } catch (const Error& error) {
    chosen.problem = error.what();
  }
  return chosen;
}

struct LastOutput {
  std::mutex mutex;
  std::string absolute_path;
};

}  // namespace

const Options& options() {
  static const Options* const chosen = new Options(options_from_variables());
  return *chosen;
}

std::string trace_path() {
  const std::lock_guard lock(per_process<LastOutput>().mutex);
  return per_process<LastOutput>().absolute_path;
}

std::string application_name() {
  const std::string name = os::executable_name();
  return name.empty() ? "application" : name;
}

void tell_user(std::string_view message) { os::write_to_standard_error(formatted("clrecord: {}\n", message)); }

bool started_by_record() { return !variable(contract::run_variable).empty(); }

void mark_run(const char* marker) { append_to_run_file(marker, ""); }

std::unique_ptr<Writer> start_output_file(uint64_t most_bytes) {
  std::string wanted = variable(contract::file_variable);
  if (wanted.empty()) wanted = application_name() + ".cltrace";
  const bool first_of_run = started_by_record() && os::create_new_file(run_file(contract::first_marker));
  if (std::error_code ignored; first_of_run && exists(path_of(wanted), ignored)) {
    if (const std::optional<File> old = File::open_to_update(wanted)) remove_file(wanted);
  }
  // Killed at any moment, the process leaves either no file or one that opens.
  FileHeader header;
  header.checksum = header_checksum(header);
  std::optional<File> file = File::claim_with(wanted, raw_bytes(header));
  for (unsigned number = 1; !file; ++number) file = File::claim_with(numbered(wanted, number), raw_bytes(header));
  if (!started_by_record() && file->path() != wanted) {
    tell_user(formatted("{} exists, so this process is recorded to {}", wanted, file->path()));
  }
  const std::string path = file->path();
  try {
    // After a power failure, the disk may hold any mixture of a spool and the frames that were written over it.
    const Effort effort = os::threads_run_during_exit() && !options().sync ? Effort::deferred : Effort::usual;
    auto writer = most_bytes != 0 ? std::make_unique<Writer>(std::move(*file), most_bytes, effort)
                                  : std::make_unique<Writer>(std::move(*file), effort);
    const std::lock_guard lock(per_process<LastOutput>().mutex);
    per_process<LastOutput>().absolute_path = path_text(absolute(path_of(path)));
    append_to_run_file(contract::trace_list, path + '\0');
    return writer;
  } catch (const Error&) {
    // It holds no record, and may not even have a header.
    remove_file(path);
    throw;
  }
}

}  // namespace clr::layer

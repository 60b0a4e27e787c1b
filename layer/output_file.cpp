#include "layer/output_file.hpp"

#include "layer/os/process.hpp"
#include "trace/os/path.hpp"
#include "trace/os/system.hpp"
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

}  // namespace

const Options& options() {
  static const Options chosen{.sync = switched_on(contract::sync_variable),
                              .prefer_source = switched_on(contract::prefer_source_variable),
                              .every_launch = switched_on(contract::every_launch_variable)};
  return chosen;
}

std::string application_name() {
  const std::string name = os::executable_name();
  return name.empty() ? "application" : name;
}

void tell_user(std::string_view message) { os::write_to_standard_error(formatted("clrecord: {}\n", message)); }

bool started_by_record() { return !variable(contract::run_variable).empty(); }

void mark_run(const char* marker) { append_to_run_file(marker, ""); }

std::unique_ptr<Writer> start_output_file() {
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
    auto writer = std::make_unique<Writer>(std::move(*file));
    append_to_run_file(contract::trace_list, path + '\0');
    return writer;
  } catch (const Error&) {
    // It holds no record, and may not even have a header.
    remove_file(path);
    throw;
  }
}

}  // namespace clr::layer

#pragma once

#include <memory>
#include <string>

namespace clr {
class Writer;
}

namespace clr::layer {

struct Options {
  bool sync = false;
  bool prefer_source = false;
  bool every_launch = false;
};

const Options& options();
std::string application_name();
/// One line on standard error.
void tell_user(std::string_view message);
/// Leaves a word for `clreplay record`, if it started this process.
void mark_run(const char* marker);
bool started_by_record();
/// Creates this process's trace. Only `clreplay record` has an existing trace replaced; otherwise the name is numbered.
std::unique_ptr<Writer> start_output_file();

}  // namespace clr::layer

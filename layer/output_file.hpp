#pragma once

#include <memory>
#include <string>

#include "trace/window_options.hpp"

namespace clr {
class Writer;
}

namespace clr::layer {

enum class HostStores : uint8_t { automatic, compare, ignore };

struct Options {
  bool sync = false;
  bool prefer_source = false;
  bool every_launch = false;
  HostStores host_stores = HostStores::automatic;
  WindowOptions window;
  std::string problem;  ///< Why the variables cannot be followed.
};

const Options& options();
std::string application_name();
/// One line on standard error.
void tell_user(std::string_view message);
/// Leaves a word for `clreplay record`, if it started this process.
void mark_run(const char* marker);
bool started_by_record();
/// Creates a trace of this process. Only `clreplay record` has an existing one replaced; otherwise the name is
/// numbered. With `most_bytes`, it is a flight recording.
std::unique_ptr<Writer> start_output_file(uint64_t most_bytes = 0);
/// Of the last one, as an absolute path.
std::string trace_path();

}  // namespace clr::layer

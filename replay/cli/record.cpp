#include "replay/record/record.hpp"

#include <filesystem>

#include "replay/cli/command_line.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/os/scratch.hpp"
#include "replay/report/text_report.hpp"
#include "replay/rewrite/copy.hpp"
#include "replay/survey/skim.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

namespace fs = std::filesystem;

struct RecordArguments : Options {
  Text file =
      text("-o,--output", "FILE", "The trace (default: APP.cltrace); further processes get numbered files beside it");
  Text via = choice("--via", {"auto", "layer", "preload"}, "How the recorder gets into the application");
  Flag prefer_source =
      flag("--prefer-source", "Keep the application from using cached binaries, so that the trace is portable");
  Flag every_launch = flag("--every-launch", "Also record what each launch wrote");
  Flag sync =
      flag("--sync", "Force the trace to disk before each launch and build, for hangs that take the machine down");
  Text launches = text("--launches", "N[-[M]]", "Record only these launches, after a snapshot of what came before");
  Flag paused = flag("--paused", "Record nothing until \"clreplay capture start PID\"");
  Text keep_last =
      text("--keep-last", "SIZE", "Keep the trace within this size, such as 256M, by dropping its oldest part");
  Text host_stores = choice("--host-stores", {"auto", "compare", "ignore"},
                            "How stores to CL_MEM_USE_HOST_PTR memory that is not mapped are found");
  Text note = text("--note", "TEXT", "What went wrong, in your own words, for whoever opens the trace");
  Texts application = positionals("APP", "The application and its arguments, after \"--\"");
};

/// As the user would type it from here.
std::string shown(const std::string& path) {
  const std::string relative = fs::path(path).lexically_relative(fs::current_path()).generic_string();
  return relative.empty() || relative.starts_with("..") ? path : relative;
}

void summarise(const std::string& path) try {
  const TraceFile trace(path);
  const Survey survey = skim_trace(trace);
  print_to_stderr(formatted("clreplay: recorded {} ({}): {}{}\n", shown(path), byte_size(trace.size()),
                            work_text(survey), survey.device ? " on " + device_label(*survey.device) : ""));
  print_warnings(survey.warnings);
  if (survey.launches.count == 0 && !survey.is_window && trace.ending() == Ending::complete)
    print_warnings({"no kernel was launched; some applications fall back to other code in silence"});
} catch (const Error& error) {
  print_warnings({error.what()});
}

/// An application that only asks about devices gives the layer nothing to record.
bool write_empty_trace(const std::string& path, const std::string& application) try {
  PendingFile output(path);
  Writer writer(output.create());
  writer.append(describe_origin(application));
  writer.seal(Ending::complete);
  output.commit();
  return true;
} catch (const Error& error) {
  print_to_stderr(formatted("clreplay: {}\n", error.what()));
  return false;
}

int record(const RecordArguments& arguments, const Invocation& invocation) {
  const std::vector<std::string> application = invocation.with_rest(arguments.application);
  if (application.empty())
    throw Error("no application to record; name it after \"--\", as in: clreplay record -- ./app");
  Recording recording{arguments.file,         arguments.via,    arguments.prefer_source,
                      arguments.every_launch, arguments.sync,   arguments.launches,
                      arguments.keep_last,    arguments.paused, arguments.host_stores};
  recording.note = arguments.note;
  const fs::path program = application[0];
  const std::string name = (os::has_drive_letters() ? program.stem() : program.filename()).string();
  recording.file =
      fs::absolute(recording.file.empty() ? name + ".cltrace" : recording.file).lexically_normal().generic_string();
  auto [exit, traces, has_called, has_stopped] = record_application(application, recording, ApplicationOutput::own);
  if (!has_called) {
    print_to_stderr(
        formatted("clreplay: {} made no OpenCL call that could be seen, so nothing was recorded{}\n", name,
                  exit.succeeded() && recording.via != "preload" ? "; if it does use OpenCL, try --via preload" : ""));
    if (exit.succeeded()) return 2;
  } else if (traces.empty() && !has_stopped && (recording.paused || !recording.launches.empty())) {
    print_to_stderr(formatted("clreplay: {} ended before a window was opened, so nothing was recorded\n", name));
  } else if (traces.empty() && exit.succeeded() && !has_stopped) {
    if (write_empty_trace(recording.file, name)) traces.push_back(recording.file);
  }
  if (exit.killed_by != 0) print_to_stderr(formatted("clreplay: {} {}\n", name, exit.text()));
  for (const std::string& trace : exit.succeeded() ? std::vector<std::string>() : traces)
    note_ending(trace, exit.text());
  for (const std::string& trace : traces) summarise(trace);
  if (exit.killed_by != 0) throw Interrupted{exit.killed_by};
  return exit.code;
}

const CommandEntry record_entry(
    20, "record", record, "Run an application and record its OpenCL work",
    "clreplay record -- ./app --size 512\nclreplay record -o bug.cltrace --prefer-source -- python3 script.py\n"
    "clreplay record --launches 5000-5100 -- ./app\nclreplay record --keep-last 256M -- ./app",
    {CommonOption::json, CommonOption::no_sandbox});

}  // namespace
}  // namespace clr

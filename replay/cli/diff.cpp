#include "replay/cli/commands.hpp"
#include "replay/cli/comparing.hpp"

namespace clr {
namespace {

struct Arguments {
  std::string expected;
  std::string actual;
  ComparingArguments comparing;
};

int diff(const Arguments& arguments, const Invocation& invocation) {
  const JudgeOptions options = arguments.comparing.checked();
  const std::unique_ptr<OpenTrace> expected = open_verified(arguments.expected);
  const std::unique_ptr<OpenTrace> actual = open_verified(arguments.actual);
  Catalog catalog;
  return deliver(judge_sides(recorded_side(*expected, arguments.expected), recorded_side(*actual, arguments.actual),
                             options, catalog),
                 invocation);
}

Action declare(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.positional("TRACE_A", arguments->expected, "The trace with the expected results");
  options.positional("TRACE_B", arguments->actual, "The trace to hold against it");
  arguments->comparing.declare(options);
  return [arguments](const Invocation& invocation) { return diff(*arguments, invocation); };
}

const CommandEntry entry(70, {"diff", "Compare the read-backs of two traces",
                              "clreplay diff app.cltrace saved-on-gpu.cltrace", true, declare});

}  // namespace
}  // namespace clr

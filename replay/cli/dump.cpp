#include "replay/cli/command_line.hpp"
#include "replay/inspect/listing_text.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t dump_batch = 4096;

struct DumpArguments {
  std::string trace;
  std::vector<std::string> ranges;
  std::vector<std::string> launches;
  std::vector<std::string> kernels;
  std::vector<std::string> objects;
};

ListingFilter filter_of(const DumpArguments& arguments) {
  ListingFilter filter{.kernels = arguments.kernels};
  for (const std::string& text : arguments.ranges) filter.commands.push_back(NumberRange::parse("--range", text));
  for (const std::string& text : arguments.launches) filter.launches.push_back(NumberRange::parse("--launch", text));
  for (const std::string& text : arguments.objects) {
    const Id object = whole_number(text).value_or(0);
    if (object == 0) throw Error(formatted("--object {}: give an object's number, such as 7 for \"buffer 7\"", text));
    filter.objects.push_back(object);
  }
  return filter;
}

int dump(const DumpArguments& arguments, const Invocation& invocation) {
  Printer printer;
  const ListingEnd end = list_commands(arguments.trace, filter_of(arguments), [&](const ListedCommand& command) {
    (invocation.json ? add_as_json : add_as_text)(printer, command);
    if (printer.waiting() >= dump_batch) printer.flush();
  });
  printer.flush();
  print_warnings(end.warnings);
  if (!end.problem.empty()) throw Error(end.problem);
  return 0;
}

void declare_dump(Options& options, DumpArguments& arguments) {
  options.positional("TRACE", arguments.trace, "The trace to list");
  options.texts("--range", "N[-M]", arguments.ranges, "Only the commands with these numbers; N- goes to the end");
  options.texts("--launch", "N[-M]", arguments.launches, "Only these launches");
  options.texts("--kernel", "NAME", arguments.kernels,
                "Only this kernel's creation, arguments and launches; * and ? are wildcards");
  options.texts("--object", "N", arguments.objects,
                "Only the commands that use this buffer, image, queue, event or other object");
}

const CommandEntry dump_entry(100, {"dump", "List a trace's commands, one to a line",
                                    "clreplay dump app.cltrace | less\n"
                                    "clreplay dump app.cltrace --kernel 'blur*' --launch 1-20\n"
                                    "clreplay dump app.cltrace --object 7 --json",
                                    with_arguments(declare_dump, dump)});

}  // namespace
}  // namespace clr

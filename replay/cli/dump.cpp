#include "replay/cli/command_line.hpp"
#include "replay/inspect/listing_text.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t dump_batch = 4096;

struct DumpArguments : Options {
  Text trace = positional("TRACE", "The trace to list");
  Texts ranges = texts("--range", "N[-M]", "Only the commands with these numbers; N- goes to the end");
  Texts launches = texts("--launch", "N[-M]", "Only these launches");
  Texts kernels =
      texts("--kernel", "NAME", "Only this kernel's creation, arguments and launches; * and ? are wildcards");
  Texts objects = texts("--object", "N", "Only the commands that use this buffer, image, queue, event or other object");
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

const CommandEntry dump_entry(100, "dump", dump, "List a trace's commands, one to a line",
                              "clreplay dump app.cltrace | less\n"
                              "clreplay dump app.cltrace --kernel 'blur*' --launch 1-20\n"
                              "clreplay dump app.cltrace --object 7 --json");

}  // namespace
}  // namespace clr

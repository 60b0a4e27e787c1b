#include "replay/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
#include <filesystem>

#include "replay/report/json_report.hpp"
#include "replay/report/terminal.hpp"
#include "trace/container.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr int cannot_do_job = 2;

int fail(const std::string& message, bool json) {
  print_to_stderr("clreplay: " + message + "\n");
  if (json) print(error_json(message));
  return cannot_do_job;
}

/// CLI11 takes "--flags=" for an option that still needs its value.
void split_empty_values(std::vector<std::string>& arguments) {
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (!arguments[at].starts_with("--") || arguments[at].find('=') != arguments[at].size() - 1) continue;
    arguments[at].pop_back();
    arguments.emplace(arguments.begin() + static_cast<ptrdiff_t>(++at));
  }
}

}  // namespace

void Options::positional(const std::string& name, std::string& value, const std::string& help) {
  command_.add_option(name, value, help)->required()->type_name("");
}

void Options::positionals(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  command_.add_option(name, values, help)->type_name("");
}

void Options::flag(const std::string& name, bool& value, const std::string& help) {
  command_.add_flag(name, value, help);
}

void Options::text(const std::string& name, const std::string& placeholder, std::string& value,
                   const std::string& help) {
  const auto not_empty = [](const std::string& given) {
    return std::string(given.empty() ? "its value is empty" : "");
  };
  command_.add_option(name, value, help)->type_name(placeholder)->check(not_empty);
}

void Options::choice(const std::string& name, const std::vector<std::string>& choices, std::string& value,
                     const std::string& help) {
  const auto is_choice = [choices](const std::string& given) {
    return std::find(choices.begin(), choices.end(), given) != choices.end()
               ? ""
               : formatted("\"{}\" is not one of {}", given, joined(choices, ", "));
  };
  command_.add_option(name, value, help)->type_name(joined(choices, "|"))->check(is_choice);
}

void Options::texts(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                    const std::string& help) {
  command_.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false);
}

void Options::number(const std::string& name, const std::string& placeholder, std::optional<double>& value,
                     const std::string& help) {
  const auto take = [&value, name](const std::string& given) {
    char* end = nullptr;
    const double parsed = std::strtod(given.c_str(), &end);
    if (given.empty() || *end != 0 || !std::isfinite(parsed) || parsed < 0) {
      throw CLI::ValidationError(name, formatted("\"{}\" is not a number from 0 up", given));
    }
    value = parsed;
  };
  command_.add_option_function<std::string>(name, take, help)->type_name(placeholder);
}

int run_command_line(const std::vector<CommandSpec>& commands, std::vector<std::string> arguments) {
  Invocation invocation;
  if (const auto dashes = std::find(arguments.begin(), arguments.end(), "--"); dashes != arguments.end()) {
    invocation.after_dashes.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  split_empty_values(arguments);
  CLI::App app("Records an OpenCL application, replays it on any device, and compares the results.", "clreplay");
  app.set_version_flag("--version", formatted("clreplay {} (trace format {})", CLR_VERSION, format_version));
  app.footer(
      "\"clreplay TRACE\" is short for \"clreplay replay TRACE\", and \"clreplay COMMAND --help\" has examples.\n"
      "Exit status: 0 if nothing is wrong, 1 for a difference, failure, crash or hang, 2 if the job could not be "
      "done.");
  app.require_subcommand(1);
  std::map<std::string, Action> actions;
  for (const CommandSpec& spec : commands) {
    CLI::App& command = *app.add_subcommand(spec.name, spec.summary);
    command.footer("Examples:\n" + indented(spec.examples));
    Options options(command);
    actions[spec.name] = spec.declare(options);
    if (spec.reports) options.flag("--json", invocation.json, "Print the report as one JSON object");
  }
  if (arguments.empty()) {
    print_to_stderr(app.help());
    return cannot_do_job;
  }
  const bool wants_json = std::find(arguments.begin(), arguments.end(), "--json") != arguments.end();
  if (arguments[0] == "help") arguments[0] = "--help";
  if (arguments[0] == "--json" && arguments.size() > 1)
    std::rotate(arguments.begin(), arguments.begin() + 1, arguments.end());
  const std::string word = arguments[0];
  if (!actions.contains(word) && word != "--help" && word != "-h" && word != "--version") {
    std::error_code absent;
    if (word.find_first_of("-./") == std::string::npos && !std::filesystem::exists(word, absent)) {
      return fail(formatted("\"{}\" is neither a command nor a file; see clreplay --help", word), wants_json);
    }
    arguments.insert(arguments.begin(), commands.front().name);
  }
  const std::string name = arguments[0];
  try {
    std::reverse(arguments.begin(), arguments.end());
    app.parse(arguments);
    return actions.at(name)(invocation);
  } catch (const CLI::ParseError& error) {
    return error.get_exit_code() == 0 ? app.exit(error)
                                      : fail(formatted("{}; see clreplay {} --help", error.what(), name), wants_json);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", wants_json);
  } catch (const std::exception& error) {
    return fail(error.what(), wants_json);
  }
}

}  // namespace clr

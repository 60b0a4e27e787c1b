#include "replay/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
#include <deque>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "replay/cli/manual.hpp"
#include "replay/sandbox/settings.hpp"
#include "replay/text/json.hpp"
#include "replay/text/suggestion.hpp"
#include "replay/text/terminal.hpp"
#include "trace/container.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr int cannot_do_job = 2;

std::multimap<int, CommandSpec>& commands_by_place() {
  static std::multimap<int, CommandSpec> commands;
  return commands;
}

/// A place for an option's value, which lasts as long as the program.
template <class Value>
Value& new_value() {
  static std::deque<Value> values;
  return values.emplace_back();
}

int fail(const std::string& message, bool json) {
  print_to_stderr("clreplay: " + message + "\n");
  try {
    // On one line, since it may follow the lines of a dump.
    if (json) print(json_text({{"error", message}}, JsonLayout::line));
  } catch (const Error&) {
    return cannot_do_job;
  }
  return cannot_do_job;
}

std::vector<OptionEntry> options_of(const CLI::App& command) {
  std::vector<OptionEntry> entries;
  for (const CLI::Option* option : command.get_options()) {
    OptionEntry& entry = entries.emplace_back();
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    if (option->get_items_expected_max() > 0)
      entry.placeholder = entry.names.empty() ? option->get_name() : option->get_type_name();
    entry.help = option->get_description();
    entry.repeats = option->get_expected_max() > 1;
  }
  return entries;
}

std::vector<CommandPage> pages_of(const CLI::App& app) {
  std::vector<CommandPage> pages;
  for (const auto& [place, spec] : commands_by_place())
    pages.push_back({spec.name, spec.summary, spec.examples, options_of(*app.get_subcommand(spec.name))});
  return pages;
}

/// An unknown option comes first: it makes its value look like another argument, and other errors follow from that.
std::string usage_problem(const CLI::ParseError& error, const CLI::App& app, const std::string& name) {
  constexpr bool of_commands_too = true;
  for (const std::string& word : app.remaining(of_commands_too)) {
    if (!word.starts_with('-') || word.size() == 1) continue;
    const std::string given = word.substr(0, word.find('='));
    std::vector<std::string> known{"--version"};
    for (const OptionEntry& option : options_of(*app.get_subcommand(name)))
      known.insert(known.end(), option.names.begin(), option.names.end());
    if (std::ranges::find(known, given) == known.end())
      return formatted("{} has no option {}{}", name, given, suggestion(given, known));
  }
  return error.what();
}

std::string version_text() {
  return formatted("clreplay {}\nwrites trace format {}, and reads {}", CLR_VERSION, format_version,
                   format_version == 1 ? "format 1" : formatted("formats 1 to {}", format_version));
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

Options::Text Options::positional(const char* name, std::string help) {
  auto& value = new_value<std::string>();
  command_.add_option(name, value, help)->required()->type_name("");
  return value;
}

Options::Texts Options::positionals(const char* name, std::string help) {
  auto& values = new_value<std::vector<std::string>>();
  command_.add_option(name, values, help)->type_name("");
  return values;
}

Options::Flag Options::flag(const char* name, std::string help) {
  auto& value = new_value<bool>();
  command_.add_flag(name, value, help);
  return value;
}

Options::Text Options::text(const char* name, const char* placeholder, std::string help) {
  const auto not_empty = [](const std::string& given) -> std::string {
    return given.empty() ? "its value is empty" : "";
  };
  auto& value = new_value<std::string>();
  command_.add_option(name, value, help)->type_name(placeholder)->check(not_empty);
  return value;
}

Options::Text Options::choice(const char* name, std::vector<std::string> choices, std::string help) {
  const auto is_choice = [choices](const std::string& given) {
    if (std::ranges::find(choices, given) != choices.end()) return std::string();
    return formatted("\"{}\" is not one of {}{}", given, joined(choices, ", "), suggestion(given, choices));
  };
  auto& value = new_value<std::string>();
  value = choices.front();
  command_.add_option(name, value, help)->type_name(joined(choices, "|"))->check(is_choice);
  return value;
}

Options::Texts Options::texts(const char* name, const char* placeholder, std::string help) {
  auto& values = new_value<std::vector<std::string>>();
  command_.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false);
  return values;
}

Options::Number Options::number(const char* name, const char* placeholder, std::string help) {
  auto& value = new_value<std::optional<double>>();
  const auto take = [&value, name](const std::string& given) {
    char* end = nullptr;
    value = std::strtod(given.c_str(), &end);
    if (given.empty() || *end != 0 || !std::isfinite(*value) || *value < 0)
      throw CLI::ValidationError(name, formatted("\"{}\" is not a number from 0 up", given));
  };
  command_.add_option_function<std::string>(name, take, help)->type_name(placeholder);
  return value;
}

void add_command(int place, CommandSpec spec) { commands_by_place().emplace(place, std::move(spec)); }

int run_command_line(std::vector<std::string> arguments) {
  const std::string& default_command = commands_by_place().begin()->second.name;
  Invocation invocation;
  if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end()) {
    invocation.after_dashes.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  split_empty_values(arguments);
  CLI::App app(general_summary, "clreplay");
  // A word that starts with a slash is a path on every system.
  app.allow_windows_style_options(false);
  app.set_version_flag("--version", version_text());
  app.footer(formatted("Examples:\n{}\n{}", indented(first_examples), general_notes));
  app.require_subcommand(1);
  bool no_sandbox = false;
  std::map<std::string, Action> actions;
  std::vector<std::string> names{"help"};
  for (const auto& [place, spec] : commands_by_place()) {
    CLI::App& command = *app.add_subcommand(spec.name, spec.summary);
    command.footer("Examples:\n" + indented(spec.examples));
    Options options(command);
    actions[spec.name] = spec.declare(options);
    names.push_back(spec.name);
    if (!spec.does_not_take.contains(CommonOption::json))
      command.add_flag("--json", invocation.json, "Print the report as JSON");
    if (!spec.does_not_take.contains(CommonOption::no_sandbox))
      command.add_flag("--no-sandbox", no_sandbox, "Do not confine the trace's code: only for a trace that you trust");
  }
  if (arguments.empty()) {
    print_to_stderr(app.help());
    return cannot_do_job;
  }
  const bool wants_json = std::ranges::find(arguments, "--json") != arguments.end();
  if (arguments[0] == "help") arguments[0] = "--help";
  if ((arguments[0] == "--json" || arguments[0] == "--no-sandbox" || arguments[0] == "--help") && arguments.size() > 1)
    std::rotate(arguments.begin(), arguments.begin() + 1, arguments.end());
  const std::string word = arguments[0];
  // The build runs this, so that the pages and the completion know every command.
  const bool writes_manual = word == "--write-manual" && arguments.size() == 2;
  if (!actions.contains(word) && word != "--help" && word != "-h" && word != "--version" && !writes_manual) {
    std::error_code absent;
    if (word.find_first_of("-./") == std::string::npos && !std::filesystem::exists(word, absent)) {
      const std::string hint = suggestion(word, names);
      return fail(formatted("\"{}\" is neither a command nor a file{}; see clreplay --help", word, hint), wants_json);
    }
    arguments.insert(arguments.begin(), default_command);
  }
  const std::string name = actions.contains(arguments[0]) ? arguments[0] : default_command;
  try {
    if (writes_manual) {
      write_manual(pages_of(app), arguments[1]);
      return 0;
    }
    std::ranges::reverse(arguments);
    app.parse(arguments);
    if (no_sandbox) switch_sandbox_off();
    return actions.at(name)(invocation);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    return fail(formatted("{}; see clreplay {} --help", usage_problem(error, app, name), name), wants_json);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", wants_json);
  } catch (const std::exception& error) {
    return fail(error.what(), wants_json);
  }
}

}  // namespace clr

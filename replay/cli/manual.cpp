#include "replay/cli/manual.hpp"

#include <filesystem>
#include <fstream>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string roff(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '.' && (result.empty() || result.back() == '\n')) result += "\\&";
    result += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : std::string(1, letter);
  }
  return result;
}

std::string page_head(const std::string& name, const std::string& summary) {
  std::string title = name;
  for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
  return formatted(".TH {} 1 \"\" \"clreplay {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n",
                   title, CLR_VERSION, name, roff(summary));
}

std::string page_examples(const std::string& examples) {
  return formatted(".SH EXAMPLES\n.EX\n{}\n.EE\n", roff(examples));
}

std::string command_page(const CommandPage& command) {
  std::string usage;
  std::string entries;
  for (const OptionEntry& option : command.options) {
    const std::string value = option.placeholder.empty() ? "" : formatted(" \\fI{}\\fR", roff(option.placeholder));
    if (option.names.empty()) {
      usage += value + (option.repeats ? "..." : "");
      entries += formatted(".TP\n{}\n{}\n", value.substr(1), roff(option.help));
    } else {
      entries += formatted(".TP\n\\fB{}\\fR{}\n{}{}\n", roff(joined(option.names, ", ")), value, roff(option.help),
                           option.repeats ? ". May be given several times" : "");
    }
  }
  return page_head("clreplay-" + command.name, command.summary) +
         formatted("\\fBclreplay {}\\fR [\\fIOPTIONS\\fR]{}\n.SH OPTIONS\n{}", roff(command.name), usage, entries) +
         page_examples(command.examples) + ".SH SEE ALSO\n.BR clreplay (1)\n";
}

std::string main_page(const std::vector<CommandPage>& commands) {
  std::string page = page_head("clreplay", general_summary) +
                     "\\fBclreplay\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR] [\\fIARGUMENTS\\fR]\n.br\n"
                     "\\fBclreplay\\fR \\fITRACE\\fR [\\fIOPTIONS\\fR]\n.SH DESCRIPTION\n";
  for (const std::string& paragraph : split(general_notes, '\n')) page += roff(paragraph) + "\n.PP\n";
  page += "Each command has a page of its own.\n.SH COMMANDS\n";
  for (const CommandPage& command : commands)
    page += formatted(".TP\n.BR clreplay\\-{} (1)\n{}\n", roff(command.name), roff(command.summary));
  return page + page_examples(first_examples) +
         ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off. There is none anyway unless the output is a terminal.\n"
         ".TP\n.B TMPDIR\nWhere scratch files go.\n"
         ".TP\n.B XDG_CACHE_HOME\nThe drivers' caches, one for each trace, are kept in its folder clreplay.\n"
         ".TP\n.BR CLREPLAY_SANDBOX_READ \", \" CLREPLAY_SANDBOX_WRITE\nPaths, separated by colons, that a trace's "
         "code may read, or read and write.\n"
         ".TP\n.B CLREPLAY_WHOLE_TRANSFERS\nIf 1, a read or write of over 256 MiB is replayed as one call.\n"
         ".TP\n.B CLREPLAY_SSH\nThe command that reaches a device ssh://HOST/D, in place of ssh.\n"
         ".TP\n.B CLREPLAY_REMOTE_PROGRAM\nWhat starts clreplay on that machine, if it is not on the path there.\n";
}

/// What the script offers as an option's value.
std::string completer_of(const OptionEntry& option) {
  const std::string& value = option.placeholder;
  if (value == "D") return "device";
  if (value == "DIR") return "folder";
  if (value == "COMMAND") return "program";
  if (value == "FILE" || value == "OUT" || value == "PATH" || value == "TRACE") return "file";
  if (value.find_first_not_of("abcdefghijklmnopqrstuvwxyz-|") != std::string::npos) return "none";
  return "words " + joined(split(value, '|'), " ");
}

constexpr std::string_view completion_script = R"sh(
_clreplay_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$word")
}

_clreplay_devices() {
  local listing name names="cpu gpu"
  listing=$("${COMP_WORDS[0]}" devices --json 2>/dev/null)
  for name in amd intel nvidia oclgrind pocl rusticl; do
    [[ ${listing,,} != *$name* ]] || names+=" $name"
  done
  _clreplay_offer -W "$names"
}

_clreplay() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
  local commands options wanted index
  COMPREPLY=()
  # Bash splits --option=value at the sign.
  if [[ $word == = ]]; then
    word=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  _clreplay_look_up
  for ((index = 1; index < COMP_CWORD; index++)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    options=
    wanted="file"
    ((index + 1 < COMP_CWORD)) || wanted="program"
  done
  [[ $word != -* || -z $options ]] || wanted=${wanted:-words $options}
  [[ $command != help || $COMP_CWORD != 2 ]] || wanted="words $commands"
  ((COMP_CWORD > 1)) || _clreplay_offer -W "$commands help --version"
  [[ $word != */* || $wanted != device ]] || wanted="file"
  [[ $wanted == words* || $wanted == device ]] || compopt -o filenames 2>/dev/null
  case $wanted in
    none) ;;
    words*) _clreplay_offer -W "${wanted#words }" ;;
    device) _clreplay_devices ;;
    folder) _clreplay_offer -d ;;
    file) _clreplay_offer -f ;;
    program) _clreplay_offer -c ;;
    *)
      _clreplay_offer -d
      _clreplay_offer -f -X '!*.cltrace'
      ((${#COMPREPLY[@]})) || _clreplay_offer -f
      ;;
  esac
}

complete -F _clreplay clreplay
)sh";

std::string completion(const std::vector<CommandPage>& commands) {
  std::vector<std::string> names;
  std::vector<std::string> cases;
  for (const CommandPage& command : commands) {
    std::vector<std::string> options;
    std::string values;
    for (const OptionEntry& option : command.options) {
      options.insert(options.end(), option.names.begin(), option.names.end());
      if (!option.names.empty() && !option.placeholder.empty())
        values += formatted("        {}) wanted=\"{}\" ;;\n", joined(option.names, " | "), completer_of(option));
    }
    if (!values.empty()) values = "      case $previous in\n" + values + "      esac\n";
    cases.push_back(formatted("    {})\n      options=\"{}\"\n{}      ;;\n", names.empty() ? "*" : command.name,
                              joined(options, " "), values));
    names.push_back(command.name);
  }
  std::rotate(cases.begin(), cases.begin() + 1, cases.end());
  return formatted(
      "# shellcheck shell=bash\n# Bash completion for clreplay, generated from its table of commands.\n\n"
      "_clreplay_look_up() {{\n  commands=\"{}\"\n  case $command in\n{}  esac\n}}\n{}",
      joined(names, " "), joined(cases, ""), completion_script);
}

void write_manual_file(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path) << text << std::flush)) throw Error(formatted("cannot write {}", path.string()));
}

}  // namespace

void write_manual(const std::vector<CommandPage>& commands, const std::string& folder) {
  write_manual_file(folder + "/man/man1/clreplay.1", main_page(commands));
  for (const CommandPage& command : commands)
    write_manual_file(formatted("{}/man/man1/clreplay-{}.1", folder, command.name), command_page(command));
  write_manual_file(folder + "/bash-completion/completions/clreplay", completion(commands));
}

}  // namespace clr

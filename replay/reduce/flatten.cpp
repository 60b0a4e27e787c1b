#include "replay/reduce/flatten.hpp"

#include <filesystem>

#include "replay/run/installation.hpp"
#include "replay/sandbox/source_reader.hpp"
#include "replay/source/staged_program.hpp"
#include "trace/build_options.hpp"
#include "trace/limits.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t probe_bytes = 64U << 10;

bool is_for_preprocessor(const BuildOption& option) { return is_one_of(option.flag, {"-D", "-U", "-I", "-include"}); }

/// The names in directives that the compiler may have defined.
std::set<std::string> names_to_probe(const ProgramInfo& program, const ChunkSource& chunks) {
  std::vector<std::string> texts{program.build->prelude, read_text(program.creation.content, chunks)};
  for (const IncludedFile& file : program.build->files) texts.push_back(read_text(file.content, chunks));
  for (const auto& [name, content] : program.headers) texts.push_back(read_text(content, chunks));
  std::set<std::string> names;
  for (const std::string& text : texts) {
    for (const Token& token : tokenise(text)) {
      const Tokens words = token.kind == TokenKind::directive ? tokenise(token.text.substr(1)) : Tokens();
      for (size_t at = 1; at < words.size(); ++at) {
        const std::string& word = words[at].text;
        const bool is_tested = is_one_of(words[0].text, {"if", "ifdef", "ifndef", "elif"});
        const bool is_reserved = word.starts_with("__") || word.starts_with("cl_") || word.starts_with("CL_");
        const bool is_preprocessors = is_one_of(word, {"defined", "__VA_ARGS__", "__VA_OPT__", "__FILE__", "__LINE__",
                                                       "__COUNTER__", "__DATE__", "__TIME__"}) ||
                                      word.starts_with("__has_") || word.starts_with("__STDC");
        if (words[at].kind == TokenKind::word && (is_tested || is_reserved) && !is_preprocessors) names.insert(word);
      }
    }
  }
  return names;
}

/// Asks the device's compiler which of the names it defines, as -D options. One that is not a number stands for itself,
/// and is left for the driver to expand.
std::vector<std::string> predefined_macros(const std::set<std::string>& names, const std::string& options,
                                           const Runner& device, double timeout) {
  if (names.empty()) return {};
  std::string source =
      "#define CLREPLAY_TEXT(x) #x\n#define CLREPLAY_VALUE(x) CLREPLAY_TEXT((x))\n__constant char clreplay_text[] = "
      "\"\"\n";
  for (const std::string& name : names)
    source += formatted("#ifdef {0}\n\"{0} \" CLREPLAY_VALUE({0}) \"\\n\"\n#endif\n", name);
  source += formatted(
      ";\n__kernel void probe(__global char* out) {{ for (uint i = 0; i < sizeof clreplay_text && i < {}; ++i) out[i] "
      "= clreplay_text[i]; }}\n",
      probe_bytes);
  enum : Id { context = Rebuilder::device + 1, queue, program, kernel, buffer };
  TestCase probe;
  const auto add = [&](Command command) -> Step& {
    return probe.steps.emplace_back(probe.steps.size() + 1, std::move(command));
  };
  add(CreateContext{context, {Rebuilder::device}});
  add(CreateQueue{queue, context, Rebuilder::device});
  add(CreateProgram{program, context, ProgramForm::source, Blob::holding(bytes_of(source))});
  add(Build{program, false, options}).outcome = Outcome();
  add(CreateKernel{kernel, program, "probe"});
  add(CreateBuffer{buffer, context, CL_MEM_COPY_HOST_PTR, probe_bytes}).upload = Blob::holding(Bytes(probe_bytes));
  add(SetArg{kernel, 0, ArgKind::object, buffer});
  add(Launch{{queue}, kernel, 1, {}, {1, 1, 1}});
  add(Read{{queue}, {buffer}, Shape::linear(probe_bytes)});
  const Observation seen = device.run(probe, timeout, true);
  if (seen.stop || seen.readbacks.empty()) throw Error("the compiler does not tell which macros it defines");
  const std::string_view text = chars_of(seen.readbacks.begin()->second.bytes);
  std::vector<std::string> definitions;
  for (const std::string& line : split(text.substr(0, text.find('\0')), '\n')) {
    const Tokens words = tokenise(line);
    if (words.empty() || !names.contains(words[0].text)) continue;
    const bool is_number = words.size() == 4 && words[2].kind == TokenKind::number;
    definitions.push_back(formatted("-D{}={}", words[0].text, words[is_number ? 2 : 0].text));
  }
  return definitions;
}

/// libclang cannot write preprocessed source, so this takes the system's C preprocessor.
std::string preprocessed(const ProgramInfo& program, std::vector<std::string> arguments, const ChunkSource& chunks) {
  const std::string preprocessor = find_c_preprocessor();
  if (preprocessor.empty()) throw Error("no C preprocessor is installed (cpp, clang or cc)");
  arguments.insert(arguments.begin(), preprocessor);
  const ScratchFolder scratch;
  const StagedProgram staged = stage_program(program, chunks, scratch.path());
  arguments.insert(arguments.end(), staged.arguments.begin(), staged.arguments.end());
  arguments.insert(arguments.end(), {"-E", "-P", "-w", "-undef", "-nostdinc", "-std=gnu99", "-x", "c", staged.path,
                                     "-o", scratch.file("out/flat")});
  const Exit exit = run_on_source(arguments, scratch);
  if (exit.killed_by != 0) throw Error("the C preprocessor " + exit.text());
  std::error_code absent;
  if (exit.code == 0 && is_regular_file(std::filesystem::symlink_status(scratch.file("out/flat"), absent))) {
    limits::source_bytes.check(std::filesystem::file_size(scratch.file("out/flat")));
    return read_whole_file(scratch.file("out/flat")).value_or("");
  }
  const std::vector<std::string> lines = split(read_whole_file(scratch.file("log")).value_or(""), '\n');
  const auto error =
      std::find_if(lines.begin(), lines.end(), [](const std::string& line) { return contains(line, "error"); });
  throw Error("the C preprocessor refuses it" +
              (error != lines.end() ? ": " + error->substr(error->find("error")) : ""));
}

}  // namespace

TestCase flattened(const TestCase& test, Id program, const Runner& device, const ChunkSource& chunks, double timeout) {
  TestCase flat = test;
  Tracker tracker;
  Build* build = nullptr;
  ProgramRef built;
  for (Step& step : flat.steps) {
    tracker.apply(step);
    if (step.as<Build>() == nullptr || step.as<Build>()->program != program) continue;
    if (built) throw Error("it is built more than once");
    build = step.as<Build>();
    built = *tracker.find<ProgramRef>(program);
  }
  std::vector<BuildOption> options = parse_build_options(build->options);
  const bool has_definitions = std::erase_if(options, is_for_preprocessor) > 0;
  *build = {program, build->compile_only, options_text(options)};
  Tokens tokens = tokenise(read_text(built->creation.content, chunks));
  const auto is_directive = [](const Token& token) { return token.kind == TokenKind::directive; };
  if (has_definitions || !built->build->prelude.empty() || std::any_of(tokens.begin(), tokens.end(), is_directive))
    tokens = tokenise(preprocessed(
        *built, predefined_macros(names_to_probe(*built, chunks), build->options, device, timeout), chunks));
  for (Token& token : tokens) {
    // A C preprocessor leaves the macros in a pragma, whose definitions are now gone.
    const Tokens words = is_directive(token) ? tokenise(token.text.substr(1)) : Tokens();
    const auto is_name = [](const Token& word) { return word.kind == TokenKind::word; };
    if (words.size() > 2 && words[1] == "unroll" && std::any_of(words.begin() + 2, words.end(), is_name))
      token.text = "#pragma unroll";
  }
  flat.set_source(program, std::move(tokens));
  flat.editable.insert(program);
  return flat;
}

}  // namespace clr

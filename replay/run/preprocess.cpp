#include "replay/run/preprocess.hpp"

#include <algorithm>
#include <filesystem>

#include "replay/os/installed.hpp"
#include "replay/sandbox/source_reader.hpp"
#include "replay/source/language_features.hpp"
#include "replay/source/staged_program.hpp"
#include "trace/limits.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t probe_bytes = 64U << 10;

bool needs_preprocessing(const Build& build, const Tokens& tokens) {
  const auto changes_text = [&](const BuildOption& option) {
    const auto is_its_macro = [name = option.macro_name()](const Token& token) { return token.text == name; };
    return option.flag == "-include" || (option.flag == "-D" && std::ranges::any_of(tokens, is_its_macro));
  };
  return !build.prelude.empty() || std::ranges::count(tokens, TokenKind::directive, &Token::kind) > 0 ||
         std::ranges::any_of(parse_build_options(build.options), changes_text);
}

/// The names in directives that the compiler may have defined.
std::set<std::string> names_to_probe(const ProgramInfo& program, const ChunkSource& chunks) {
  std::set<std::string> names;
  for (const std::string& text : texts_of(program, chunks)) {
    for (const Token& token : tokenise(text)) {
      const Tokens words = words_of_directive(token);
      for (size_t at = 1; at < words.size(); ++at) {
        const std::string& word = words[at].text;
        const bool is_tested = is_one_of(words[0].text, {"if", "ifdef", "ifndef", "elif"});
        const bool is_preprocessors = is_one_of(word, {"defined", "__VA_ARGS__", "__VA_OPT__", "__FILE__", "__LINE__",
                                                       "__COUNTER__", "__DATE__", "__TIME__"}) ||
                                      word.starts_with("__has_") || word.starts_with("__STDC");
        if (words[at].kind == TokenKind::word && (is_tested || is_compilers_name(word)) && !is_preprocessors)
          names.insert(word);
      }
    }
  }
  return names;
}

/// Asks the device's compiler which of the names it defines, as -D options. One that is not a number stands for itself,
/// and is left for the driver to expand.
std::vector<std::string> predefined_macros(const std::set<std::string>& names, const std::string& options,
                                           Bench&& device) {
  if (names.empty()) return {};
  std::string source =
      "#define CLREPLAY_TEXT(x) #x\n#define CLREPLAY_VALUE(x) CLREPLAY_TEXT((x))\n"
      "__constant char clreplay_text[] = \"\"\n";
  for (const std::string& name : names)
    source += formatted("#ifdef {0}\n\"{0} \" CLREPLAY_VALUE({0}) \"\\n\"\n#endif\n", name);
  source += formatted(
      ";\n__kernel void probe(__global char* out) {{"
      " for (uint i = 0; i < sizeof clreplay_text && i < {}; ++i) out[i] = clreplay_text[i]; }}\n",
      probe_bytes);
  enum : Id { context = Rebuilder::device + 1, queue, program, kernel, buffer };
  std::vector<Step> probe;
  const auto add = [&](Command command) -> Step& { return probe.emplace_back(probe.size() + 1, std::move(command)); };
  add(CreateContext{context, {Rebuilder::device}});
  add(CreateQueue{queue, context, Rebuilder::device});
  add(CreateProgram{program, context, ProgramForm::source, Blob::holding(bytes_of(source))});
  add(Build{.program = program, .options = options}).outcome = Outcome();
  add(CreateKernel{kernel, program, "probe"});
  add(CreateBuffer{buffer, context, CL_MEM_COPY_HOST_PTR, probe_bytes}).upload = Blob::holding(Bytes(probe_bytes));
  add(SetArg{kernel, 0, ArgKind::object, buffer});
  add(Launch{{queue}, kernel, 1, {}, {1, 1, 1}});
  add(Read{{queue}, {buffer}, Shape::linear(probe_bytes)});
  const Results seen = device.run(probe);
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
std::string run_preprocessor(const ProgramInfo& program, std::vector<std::string> arguments,
                             const ChunkSource& chunks) {
  const std::string preprocessor = os::find_c_preprocessor();
  if (preprocessor.empty()) throw Error("no C preprocessor is installed (cpp, clang or cc)");
  arguments.insert(arguments.begin(), preprocessor);
  const ScratchFolder scratch;
  const StagedProgram staged = stage_program(program, chunks, scratch.path());
  arguments.insert(arguments.end(), staged.arguments.begin(), staged.arguments.end());
  const std::string flat = scratch.file("out/flat");
  arguments.insert(arguments.end(),
                   {"-E", "-w", "-undef", "-nostdinc", "-std=gnu99", "-x", "c", staged.path, "-o", flat});
  const Exit exit = run_on_source(arguments, scratch);
  if (exit.killed_by != 0) throw Error("the C preprocessor " + exit.text());
  std::error_code absent;
  if (exit.code == 0 && is_regular_file(std::filesystem::symlink_status(flat, absent))) {
    limits::source_bytes.check(std::filesystem::file_size(flat));
    return read_whole_file(flat).value_or("");
  }
  const std::string log = read_whole_file(scratch.file("log")).value_or("");
  const size_t error = log.find("error");
  throw Error("the C preprocessor refuses it" +
              (error != std::string::npos ? ": " + log.substr(error, log.find('\n', error) - error) : ""));
}

}  // namespace

std::string preprocessed(const ProgramInfo& program, const BenchContext& benches, const Configuration& device) {
  std::string text = plain_text(read_text(program.creation.content, benches.pool));
  if (!needs_preprocessing(*program.build, tokenise(text))) return text;
  const std::vector<std::string> macros = predefined_macros(
      names_to_probe(program, benches.pool), without_preprocessing(*program.build).options, Bench(benches, device));
  return run_preprocessor(program, macros, benches.pool);
}

Build without_preprocessing(const Build& build) {
  std::vector<BuildOption> options = parse_build_options(build.options);
  std::erase_if(options, [](const BuildOption& each) { return is_one_of(each.flag, {"-D", "-U", "-I", "-include"}); });
  return {build.program, build.compile_only, options_text(options)};
}

bool is_line_marker(const Token& token) {
  const Tokens words = words_of_directive(token);
  return words.size() >= 2 && words[0].kind == TokenKind::number && words[1].kind == TokenKind::quoted;
}

}  // namespace clr

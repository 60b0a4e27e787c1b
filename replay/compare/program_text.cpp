#include "replay/compare/program_text.hpp"

#include "replay/compare/flow.hpp"
#include "replay/source/tokens.hpp"
#include "trace/build_options.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::string_view masked_path = "<path>";

/// Whether it names one of the build's included files, or a folder above one. What those hold is compared instead.
bool leads_to_included_file(const Build& build, std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return path.starts_with('/') && std::ranges::any_of(build.files, [&](const IncludedFile& file) {
           return file.path.starts_with(path) && (file.path.size() == path.size() || file.path[path.size()] == '/');
         });
}

std::string without_directive_paths(const Build& build, std::string_view source) {
  return respelt(source, tokenise(source), [&](const Token& token) {
    const Tokens words = words_of_directive(token);
    return respelt(token.text, words, [&](const Token& word) {
      const bool is_masked =
          word.text.starts_with("\"/") && (words[0] != "define" || leads_to_included_file(build, unquoted(word.text)));
      return is_masked ? formatted("\"{}\"", masked_path) : word.text;
    });
  });
}

void add_portable_options(const Build& build, ProgramText& into) {
  for (BuildOption& option : parse_build_options(build.options)) {
    if (option.flag == "-I" || option.flag == "-cl-kernel-arg-info") continue;
    const size_t equals = option.value.find('=');
    if (option.flag == "-include") {
      option.value = masked_path;
    } else if (equals != std::string::npos &&
               leads_to_included_file(build, unquoted(unquoted(option.value.substr(equals + 1))))) {
      option.value = formatted("{}={}", option.macro_name(), masked_path);
    }
    into.options.push_back(option.text());
  }
  for (const std::string& line : split(build.prelude, '\n')) into.options.push_back(line);
}

void add_portable_text(const ProgramInfo& program, const ChunkSource& chunks, ProgramText& into) {
  const Build build = program.build.value_or(Build());
  const Blob& content = program.creation.content;
  const auto text_of = [&](const Blob& blob) {
    return without_directive_paths(build, plain_text(read_text(blob, chunks)));
  };
  if (program.inputs.empty() && program.creation.form == ProgramForm::source) {
    into.pieces.push_back({"", text_of(content)});
  } else if (program.inputs.empty()) {
    const char* form = program.creation.form == ProgramForm::il       ? "a SPIR-V module"
                       : program.creation.form == ProgramForm::binary ? "a driver's binary"
                                                                      : "a list of built-in kernels";
    into.pieces.push_back({"", formatted("({} of {} bytes, digest {:016x})", form, content.size, digest_of(content))});
  }
  std::vector<IncludedFile> files = build.files;
  for (const auto& [name, header] : program.headers) files.push_back({name, header});
  for (IncludedFile& file : files) file.path.erase(0, file.path.rfind('/') + 1);
  std::ranges::stable_sort(files, {}, &IncludedFile::path);
  for (const IncludedFile& file : files) into.pieces.push_back({file.path, text_of(file.content)});
  // Building a binary that the trace has the source of compiles nothing anew.
  if (program.creation.form != ProgramForm::exported_binary) add_portable_options(build, into);
  if (program.link) add_portable_options({.options = program.link->options}, into);
  for (const SetSpecConstant& constant : program.constants) {
    std::string text = formatted("specialisation constant {} =", constant.constant);
    for (const uint8_t byte : constant.value) text += formatted(" {:02x}", byte);
    into.options.push_back(std::move(text));
  }
}

}  // namespace

ProgramText portable_text(const ProgramRef& program, const ChunkSource& chunks) {
  ProgramText text;
  std::set<ProgramRef> seen;
  for (std::vector<ProgramRef> open{program}; !open.empty();) {
    const ProgramRef each = std::move(open.back());
    open.pop_back();
    if (!seen.insert(each).second) continue;
    add_portable_text(*each, chunks, text);
    open.insert(open.end(), each->inputs.rbegin(), each->inputs.rend());
  }
  return text;
}

}  // namespace clr

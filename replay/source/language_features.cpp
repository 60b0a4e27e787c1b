#include "replay/source/language_features.hpp"

#include <algorithm>
#include <unordered_map>

#include "replay/source/libclang.hpp"
#include "replay/source/tokens.hpp"
#include "replay/source/value_type.hpp"
#include "trace/build_options.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// CLK_FILTER_LINEAR, and the number of the local address space, as Clang has them.
constexpr long long linear_filter_bit = 0x20;
constexpr unsigned local_address_space = 2;

bool is_atomic(std::string_view function) { return function.starts_with("atomic_") || function.starts_with("atom_"); }

/// For a function that the program calls and does not define.
void note_built_in(std::string_view name, KernelFeatures& features) {
  const auto starts_with_any = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
  };
  features.atomics |= is_atomic(name);
  features.sub_groups |=
      starts_with_any({"sub_group_", "intel_sub_group_", "get_sub_group_"}) ||
      is_one_of(name, {"get_num_sub_groups", "get_max_sub_group_size", "get_enqueued_num_sub_groups"});
  features.collectives |= features.sub_groups || (name.starts_with("work_group_") && name != "work_group_barrier");
  features.observes_grid |= is_one_of(
      name, {"get_group_id", "get_num_groups", "get_global_size", "get_global_offset", "get_global_linear_id"});
  features.observes_groups |=
      features.collectives || starts_with_any({"get_local_", "async_work_group_"}) ||
      is_one_of(name, {"get_group_id", "get_num_groups", "get_enqueued_local_size", "barrier", "work_group_barrier"});
  features.floats |= starts_with_any({"convert_float", "convert_double", "convert_half", "as_float", "as_double",
                                      "vload_half", "vloada_half", "read_imagef", "read_imageh"});
  const std::string_view exact = name.substr(name.find('_') + 1);
  features.approximations |= name.starts_with("native_") && (is_one_of(exact, {"divide", "recip"}) ||
                                                             std::ranges::count(approximated_functions, exact) > 0);
}

void note_tokens(const Tokens& tokens, KernelFeatures& features) {
  for (const Token& token : tokens) {
    features.integer_division |= is_one_of(token.text, {"/", "%", "/=", "%="});
    features.floats |= token.kind == TokenKind::number && token.text.find('.') != std::string::npos;
    if (token.kind != TokenKind::word) continue;
    note_built_in(token.text, features);
    const std::optional<ValueType> type = built_in_type(token.text);
    features.floats |= type && type->components[0].scalar.kind == ScalarKind::floating;
    features.linear_filter |= token == "CLK_FILTER_LINEAR";
    features.local_memory |= token == "local" || token == "__local";
    features.shows_atomic_order |= is_atomic(token.text);
  }
}

std::string whole_text(const ProgramInfo& program, const ChunkSource& chunks) {
  std::string all;
  for (const BuildOption& option : parse_build_options(program.build->options)) {
    if (option.flag == "-D") all += "#define " + unquoted(option.value) + "\n";
  }
  return all + joined(texts_of(program, chunks), "\n");
}

/// What stands under a condition on a macro that compilers define. A device may take another branch than libclang.
std::string device_dependent_part(const std::string& text) {
  const Tokens tokens = tokenise(text);
  std::set<std::string> own_macros;
  for (const Token& token : tokens) {
    if (const Tokens words = words_of_directive(token); words.size() > 1 && words[0] == "define")
      own_macros.insert(words[1].text);
  }
  const auto is_compilers = [&](const Token& word) {
    return (is_compilers_name(word.text) || word.text.starts_with("FP_FAST_")) && !own_macros.contains(word.text);
  };
  std::string part;
  std::vector<bool> depends;  // For each condition that is open.
  for (const Token& token : tokens) {
    const Tokens words = words_of_directive(token);
    const std::string directive = words.empty() ? "" : words[0].text;
    if (is_one_of(directive, {"if", "ifdef", "ifndef"})) depends.push_back(!depends.empty() && depends.back());
    if (depends.empty()) continue;
    if (is_one_of(directive, {"if", "ifdef", "ifndef", "elif"}) && std::ranges::any_of(words, is_compilers))
      depends.back() = true;
    if (depends.back()) part += token.text + "\n";
    if (directive == "endif") depends.pop_back();
  }
  return part;
}

/// Visits a part of the syntax tree, and the definition of every function and variable that it names.
class FeatureFinder {
 public:
  KernelFeatures from(CXCursor start) {
    for (unvisited_ = {start}; !unvisited_.empty();) {
      const CXCursor next = unvisited_.back();
      unvisited_.pop_back();
      const auto visit = [](CXCursor cursor, CXCursor parent, CXClientData finder) {
        static_cast<FeatureFinder*>(finder)->note(cursor, parent);
        return CXChildVisit_Recurse;
      };
      clang_.visitChildren(next, visit, this);
    }
    return features_;
  }

 private:
  CXType type_of(CXCursor cursor) const { return clang_.getCanonicalType(clang_.getCursorType(cursor)); }

  bool is_float(CXType type) const {
    const CXTypeKind kind =
        type.kind == CXType_ExtVector ? clang_.getCanonicalType(clang_.getElementType(type)).kind : type.kind;
    return kind == CXType_Half || kind == CXType_Float16 || kind == CXType_Float || kind == CXType_Double;
  }

  std::optional<long long> constant_value(CXCursor cursor) const {
    const std::unique_ptr<void, void (*)(void*)> result(clang_.Cursor_Evaluate(cursor), clang_.EvalResult_dispose);
    if (!result || clang_.EvalResult_getKind(result.get()) != CXEval_Int) return std::nullopt;
    return clang_.EvalResult_getAsLongLong(result.get());
  }

  static bool shows_order(const std::string& atomic, CXCursor parent, size_t earlier_siblings) {
    const bool is_statement =
        parent.kind == CXCursor_CompoundStmt || parent.kind == CXCursor_ForStmt ||
        ((parent.kind == CXCursor_IfStmt || parent.kind == CXCursor_WhileStmt) && earlier_siblings > 0);
    return !is_statement || is_one_of(atomic.substr(atomic.find('_') + 1),
                                      {"xchg", "cmpxchg", "exchange", "exchange_explicit", "store", "store_explicit"});
  }

  void note(CXCursor cursor, CXCursor parent) {
    const size_t earlier_siblings = children_[clang_.hashCursor(parent)]++;
    const CXType type = type_of(cursor);
    if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl) {
      const CXType memory = type.kind == CXType_Pointer ? clang_.getPointeeType(type) : type;
      features_.local_memory |= memory.kind != CXType_Invalid && clang_.getAddressSpace(memory) == local_address_space;
    }
    if (clang_.isExpression(cursor.kind) == 0) return;
    features_.floats |= is_float(type);
    if (type_of(parent).kind == CXType_OCLSampler && type.kind != CXType_OCLSampler)
      features_.linear_filter |= (constant_value(cursor).value_or(0) & linear_filter_bit) != 0;
    if (cursor.kind != CXCursor_CallExpr && cursor.kind != CXCursor_DeclRefExpr) return;
    const CXCursor definition = clang_.getCursorDefinition(cursor);
    if (definition.kind == CXCursor_FunctionDecl || definition.kind == CXCursor_VarDecl) {
      if (seen_.insert(clang_.hashCursor(definition)).second) unvisited_.push_back(definition);
    } else if (cursor.kind == CXCursor_CallExpr) {
      const std::string name = clang_.text(clang_.getCursorSpelling(cursor));
      note_built_in(name, features_);
      features_.shows_atomic_order |= is_atomic(name) && shows_order(name, parent, earlier_siblings);
    }
  }

  const Libclang& clang_ = *libclang();
  std::vector<CXCursor> unvisited_;
  std::set<unsigned> seen_;
  std::unordered_map<unsigned, size_t> children_;  ///< How many of each cursor have been visited.
  KernelFeatures features_;
};

bool formats_pointer(std::string_view literal) {
  for (size_t at = literal.find('%'); at != std::string_view::npos; at = literal.find('%', at + 1)) {
    at = literal.find_first_not_of("-+ #0123456789.", at + 1);
    if (at == std::string_view::npos) break;
    if (literal[at] == 'p') return true;
  }
  return false;
}

/// `name` is the place of a call's first token.
bool prints_whole_lines(const Tokens& tokens, size_t name) {
  size_t end = name + 2;
  while (end < tokens.size() && tokens[end].kind == TokenKind::quoted) ++end;
  return end < tokens.size() && tokens[name + 1] == "(" && is_one_of(tokens[end].text, {",", ")"}) &&
         tokens[end - 1].text.ends_with("\\n\"");
}

bool is_built_source(const ProgramInfo& program) {
  return program.creation.form == ProgramForm::source && program.inputs.empty() && program.build;
}

}  // namespace

std::vector<std::string> texts_of(const ProgramInfo& program, const ChunkSource& chunks) {
  std::vector<std::string> texts{program.build->prelude, read_text(program.creation.content, chunks)};
  for (const IncludedFile& file : program.build->files) texts.push_back(read_text(file.content, chunks));
  for (const auto& [name, content] : program.headers) texts.push_back(read_text(content, chunks));
  return texts;
}

bool needs_extensions(const ProgramInfo& program, const ChunkSource& chunks, const std::string& extensions,
                      const Device& device) {
  if (!is_built_source(program)) return false;
  const size_t errors = ParsedSource(program, chunks, &device).errors().size();
  Device equipped = device;
  equipped.extensions += " " + extensions;
  return errors > 0 && ParsedSource(program, chunks, &equipped).errors().size() < errors;
}

bool may_use_type(const ProgramInfo& program, const ChunkSource& chunks, std::string_view scalar) {
  const auto names_it = [&](const Token& each) {
    return each.kind == TokenKind::word && each.text.starts_with(scalar);
  };
  return is_built_source(program) &&
         std::ranges::any_of(tokenise_into_directives(whole_text(program, chunks)), names_it);
}

bool needs_sub_groups(const ProgramInfo& program, const ChunkSource& chunks, const Device& device) {
  if (!is_built_source(program)) return false;
  const ParsedSource parsed(program, chunks, &device);
  return parsed.is_parsed() && FeatureFinder().from(parsed.root()).sub_groups;
}

Printing printing_of(const ProgramRef& program, const ChunkSource& chunks) {
  const std::vector<ProgramRef> units = source_units(program);
  Printing printing{.prints = units.empty(), .in_pieces = units.empty()};
  for (const ProgramRef& unit : units) {
    const Tokens tokens = tokenise_into_directives(whole_text(*unit, chunks));
    for (size_t at = 0; at < tokens.size(); ++at) {
      printing.has_addresses |= tokens[at].kind == TokenKind::quoted && formats_pointer(tokens[at].text);
      if (tokens[at].text != "printf") continue;
      printing.prints = true;
      printing.in_pieces |= !prints_whole_lines(tokens, at);
    }
  }
  return printing;
}

KernelFeatures features_of(const KernelInfo& kernel, const ChunkSource& chunks) {
  const std::vector<ProgramRef> units = source_units(kernel.program);
  KernelFeatures named{.floats = units.empty()};
  bool requires_group = false;
  for (const ProgramRef& unit : units) {
    const std::string text = whole_text(*unit, chunks);
    const Tokens tokens = tokenise_into_directives(text);
    note_tokens(tokens, named);
    named.device_dependent |= !device_dependent_part(text).empty();
    requires_group |= std::ranges::count(tokens, "reqd_work_group_size", &Token::text) > 0;
  }
  named.observes_groups |= units.empty() || requires_group || named.local_memory;
  if (units.size() != 1) return named;
  const auto parsed =
      parse_as_compiled(*units[0], chunks, [](const ParsedSource& each) { return each.errors().empty(); });
  const std::optional<CXCursor> start = parsed->function(kernel.name);
  if (!start || !parsed->errors().empty()) return named;
  KernelFeatures features = FeatureFinder().from(*start);
  note_tokens(tokenise_into_directives(device_dependent_part(whole_text(*units[0], chunks))), features);
  // libclang does not tell which operator an expression has.
  features.integer_division = named.integer_division;
  features.device_dependent = named.device_dependent;
  features.observes_groups |= requires_group || features.local_memory;
  return features;
}

}  // namespace clr

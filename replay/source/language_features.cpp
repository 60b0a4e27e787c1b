#include "replay/source/language_features.hpp"

#include "replay/source/libclang.hpp"
#include "trace/text.hpp"

namespace clr {

bool needs_extension(const ProgramInfo& program, const ChunkSource& chunks, const std::string& extension,
                     const Device& device) {
  if (program.creation.form != ProgramForm::source || !program.build) return false;
  const std::string_view type = extension == "cl_khr_fp64" ? "double" : "half";
  const bool mentioned =
      !program.build->files.empty() || !program.headers.empty() || contains(program.build->options, type);
  if (!mentioned && !contains(read_text(program.creation.content, chunks), type)) return false;
  const std::vector<std::string> errors = ParsedSource(program, chunks, &device).errors();
  if (errors.empty()) return false;
  Device equipped = device;
  equipped.extensions += " " + extension;
  return ParsedSource(program, chunks, &equipped).errors().size() < errors.size();
}

std::optional<bool> calls_atomics(const KernelInfo& kernel, const ChunkSource& chunks) {
  const std::vector<ProgramRef> units = source_units(kernel.program);
  if (units.size() != 1) return std::nullopt;
  const ParsedSource parsed(*units[0], chunks, nullptr);
  const std::optional<CXCursor> start = parsed.function(kernel.name);
  if (!start || !parsed.errors().empty()) return std::nullopt;
  struct CallGraph {
    std::vector<CXCursor> unvisited;
    std::set<size_t> seen;
    bool has_atomics = false;
  } graph{{*start}, {}};
  const auto visit = [](CXCursor cursor, CXCursor, CXClientData data) {
    auto& calls = *static_cast<CallGraph*>(data);
    const Libclang& clang = *libclang();
    if (cursor.kind != CXCursor_CallExpr) return CXChildVisit_Recurse;
    const CXCursor definition = clang.getCursorDefinition(cursor);
    if (definition.kind != CXCursor_FunctionDecl) {
      calls.has_atomics |= contains(clang.text(clang.getCursorSpelling(cursor)), "atom");
    } else if (calls.seen.insert(clang.hashCursor(definition)).second) {
      calls.unvisited.push_back(definition);
    }
    return CXChildVisit_Recurse;
  };
  while (!graph.unvisited.empty()) {
    const CXCursor function = graph.unvisited.back();
    graph.unvisited.pop_back();
    libclang()->visitChildren(function, visit, &graph);
  }
  return graph.has_atomics;
}

}  // namespace clr

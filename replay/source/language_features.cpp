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

}  // namespace clr

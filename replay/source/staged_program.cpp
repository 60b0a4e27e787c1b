#include "replay/source/staged_program.hpp"

#include <filesystem>

#include "replay/source/staging.hpp"

namespace clr {

StagedProgram stage_program(const ProgramInfo& program, const ChunkSource& chunks, const std::string& scratch) {
  const StagedBuild staged = stage_build(*program.build, chunks, scratch);
  for (const auto& [name, content] : program.headers)
    stage_file(staged.directory, name, staged.redirect(read_text(content, chunks)));
  const std::string text = staged.program_text(read_text(program.creation.content, chunks));
  StagedProgram result{stage_file(staged.directory, ".program.cl", text), {"-I", staged.directory}};
  for (const auto& [flag, quoted] : staged.options) {
    std::string value = unquoted(quoted);
    const bool is_path = flag == "-I" || flag == "-include";
    // libclang's own -working-directory would change this process's.
    if (is_path) value = (std::filesystem::path(staged.directory) / value).generic_string();
    if (is_path || flag == "-D" || flag == "-U") result.arguments.insert(result.arguments.end(), {flag, value});
  }
  return result;
}

}  // namespace clr

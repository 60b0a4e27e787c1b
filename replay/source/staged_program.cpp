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
  std::vector<std::string>& arguments = result.arguments;
  for (const BuildOption& option : staged.options) {
    if (option.flag == "-D" || option.flag == "-U")
      arguments.insert(arguments.end(), {option.flag, unquoted(option.value)});
    // libclang's own -working-directory would change this process's.
    if (option.flag == "-I" || option.flag == "-include")
      arguments.insert(arguments.end(),
                       {option.flag, std::filesystem::path(staged.directory) / unquoted(option.value)});
  }
  return result;
}

}  // namespace clr

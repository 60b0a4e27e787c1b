#include "replay/rewrite/versions.hpp"

namespace clr {

ProgramRef edited_program(const ProgramRef& program, const std::function<void(ProgramInfo&)>& edit) {
  ProgramInfo version = *program;
  for (ProgramRef& input : version.inputs) input = edited_program(input, edit);
  edit(version);
  version.built_at = 0;
  return std::make_shared<const ProgramInfo>(std::move(version));
}

Work with_program(Work launch, ProgramRef program) {
  KernelState kernel = *launch.kernel;
  kernel.info =
      std::make_shared<const KernelInfo>(KernelInfo{kernel.info->name, std::move(program), kernel.info->parameters});
  launch.kernel = std::make_shared<const KernelState>(std::move(kernel));
  return launch;
}

Work LaunchVersions::changed(Work launch, const FlagChange& flags, const std::string& prelude) {
  if (flags.empty() && prelude.empty()) return launch;
  const ProgramRef original = launch.kernel->info->program;
  ProgramRef& version = programs_[{original, flags.text(), prelude}];
  const auto change = [&]<class Kind>(std::optional<Kind>& command) {
    if (!command) return;
    std::set<std::string> dropped;
    Step step(0, *command);
    change_flags(flags, dropped)(step);
    command = *step.as<Kind>();
  };
  if (!version) {
    version = edited_program(original, [&](ProgramInfo& program) {
      change(program.build);
      change(program.link);
      if (program.build && program.creation.form == ProgramForm::source) program.build->prelude += prelude;
    });
  }
  return with_program(std::move(launch), version);
}

}  // namespace clr

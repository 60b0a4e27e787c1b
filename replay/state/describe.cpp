#include "replay/state/describe.hpp"

#include "replay/state/tracker.hpp"
#include "trace/references.hpp"
#include "trace/step_reader.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string action_of(const Step& step, const Effects& effects) {
  if (step.as<Launch>() != nullptr && effects.kernel)
    return formatted("launch {} of kernel {}", effects.launch, effects.kernel->name);
  if (const auto* build = step.as<Build>())
    return formatted("the {} of program {}", build->compile_only ? "compile-only build" : "build", build->program);
  if (const auto* link = step.as<Link>()) return formatted("the link of program {}", link->id);
  if (const auto* set = step.as<SetArg>(); set != nullptr && effects.kernel)
    return formatted("setting {} of kernel {}", describe_argument(*effects.kernel, set->index), effects.kernel->name);
  if (const auto* kernel = step.as<CreateKernel>()) return formatted("the creation of kernel {}", kernel->name);
  std::string kind(kind_name(step.command));
  std::ranges::replace(kind, '-', ' ');
  if (effects.accesses.empty()) return kind;
  const std::string memory = effects.accesses.back().memory->label();
  if (step.as<CreateBuffer>() != nullptr || step.as<CreateImage>() != nullptr) return "the creation of " + memory;
  return formatted("{} {} {}", kind, effects.accesses.back().writes && step.as<Unmap>() == nullptr ? "to" : "of",
                   memory);
}

}  // namespace

std::string describe(const Step& step, const Effects& effects) {
  return formatted("command {} ({})", step.number, action_of(step, effects));
}

FoundCommand find_command(const TraceFile& trace, CommandNumber number) {
  if (number == 0) return {"the driver's start-up"};
  Tracker tracker;
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    if (step.number != number) continue;
    FoundCommand found{describe(step, effects), effects.launch, effects.kernel};
    if (const auto* built = tracker.find<ProgramRef>(program_built_by(step.command))) found.built = *built;
    return found;
  }
  return {formatted("command {}", number)};
}

std::string describe_argument(const KernelInfo& kernel, uint32_t index) {
  const bool named = index < kernel.parameters.size() && !kernel.parameters[index].name.empty();
  return named ? formatted("argument {} ({})", index, kernel.parameters[index].name) : formatted("argument {}", index);
}

std::string extent_text(const Size3& sizes, uint32_t dimensions) {
  std::string text = std::to_string(sizes[0]);
  for (uint32_t axis = 1; axis < std::min(dimensions, 3U); ++axis) text += formatted("x{}", sizes[axis]);
  return text;
}

}  // namespace clr

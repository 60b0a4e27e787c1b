#include "layer/program_variants.hpp"

#include "layer/registry.hpp"
#include "trace/references.hpp"

namespace clr::layer {
namespace {

bool has(const DeviceList& devices, cl_device_id device) { return std::ranges::count(devices, device) > 0; }

}  // namespace

void ProgramVariants::start(std::vector<ProgramVariant> variants) {
  const std::lock_guard lock(mutex_);
  variants_ = std::move(variants);
}

std::vector<ProgramVariant> ProgramVariants::all() const {
  const std::lock_guard lock(mutex_);
  return variants_;
}

ProgramVariant ProgramVariants::on(cl_device_id device) const {
  const std::lock_guard lock(mutex_);
  for (const ProgramVariant& variant : variants_) {
    if (has(variant.devices, device)) return variant;
  }
  return variants_.empty() ? ProgramVariant() : variants_.front();
}

std::vector<ProgramVariant> ProgramVariants::built() const {
  std::vector<ProgramVariant> variants = all();
  std::erase_if(variants, [](const ProgramVariant& each) { return each.devices.empty(); });
  // A build for several devices fails if it fails on one, and kernels can still be made for the others.
  if (std::ranges::any_of(variants, &ProgramVariant::is_built))
    std::erase_if(variants, [](const ProgramVariant& each) { return !each.is_built; });
  return variants;
}

void ProgramVariants::set_constant(SetSpecConstant constant) {
  const std::lock_guard lock(mutex_);
  for (const ProgramVariant& variant : variants_) {
    constant.program = variant.id;
    emit(constant);
  }
  std::erase_if(constants_, [&](const SetSpecConstant& each) { return each.constant == constant.constant; });
  constants_.push_back(std::move(constant));
}

ProgramVariant& ProgramVariants::variant_for_only(const DeviceList& devices,
                                                  const std::shared_ptr<const ProgramOrigin>& origin) {
  const auto is_wanted = [&](cl_device_id device) { return has(devices, device); };
  for (ProgramVariant& variant : variants_) {
    if (variant.origin == origin && (!origin || std::ranges::all_of(variant.devices, is_wanted))) return variant;
  }
  CreateProgram creation = origin->creation;
  creation.id = new_id();
  emit(creation);
  for (SetSpecConstant constant : constants_) {
    constant.program = creation.id;
    emit(constant);
  }
  return variants_.emplace_back(ProgramVariant{creation.id, {}, origin});
}

std::shared_ptr<const Recipe> ProgramVariants::recipe_of(const ProgramOrigin& origin, Build build,
                                                         const Recipe& headers) const {
  if (origin.recipe.empty()) return nullptr;
  Recipe recipe = origin.recipe;
  // Building a binary only loads it.
  if (program_built_by(recipe.back()) == 0) {
    build.program = origin.creation.id;
    for (SetSpecConstant constant : constants_) {
      constant.program = build.program;
      recipe.emplace_back(std::move(constant));
    }
    recipe.insert(recipe.end(), headers.begin(), headers.end());
    recipe.emplace_back(std::move(build));
  }
  return std::make_shared<const Recipe>(std::move(recipe));
}

std::vector<Command> ProgramVariants::begin_build(const DeviceList& devices, const Build& build,
                                                  const Recipe* headers) {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<std::shared_ptr<const ProgramOrigin>, DeviceList>> by_origin;
  for (const ProgramVariant& variant : variants_) {
    for (cl_device_id device : variant.devices) {
      if (!devices.empty() && !has(devices, device)) continue;
      auto group = std::ranges::find(by_origin, variant.origin, [](const auto& each) { return each.first; });
      if (group == by_origin.end()) group = by_origin.insert(group, {variant.origin, {}});
      group->second.push_back(device);
    }
  }
  // The driver will refuse the list, or has a device stand for its parent.
  if (by_origin.empty() && !variants_.empty()) by_origin.emplace_back(variants_[0].origin, variants_[0].devices);
  std::vector<Command> builds;
  for (const auto& [origin, group] : by_origin) {
    ProgramVariant& chosen = variant_for_only(group, origin);
    if (origin) {
      for (ProgramVariant& variant : variants_)
        std::erase_if(variant.devices, [&taken = group](cl_device_id device) { return has(taken, device); });
      chosen.devices = group;
      chosen.recipe = headers != nullptr ? recipe_of(*origin, build, *headers) : nullptr;
    }
    chosen.is_built = true;
    std::get<Build>(builds.emplace_back(build)).program = chosen.id;
  }
  return builds;
}

void ProgramVariants::fail_build(Id variant) {
  const std::lock_guard lock(mutex_);
  for (ProgramVariant& each : variants_) each.is_built &= each.id != variant;
}

void ProgramVariants::undo_build(const std::vector<ProgramVariant>& before) {
  const std::lock_guard lock(mutex_);
  for (ProgramVariant& variant : variants_) variant.devices.clear();
  std::ranges::copy(before, variants_.begin());
}

Program::~Program() {
  or_stop([&] {
    for (const ProgramVariant& variant : variants.all()) {
      if (variant.id != id) emit(Release{variant.id});
    }
  });
}

Kernel::~Kernel() {
  for (const KernelTwin& twin : twins) emit(Release{twin.id});
}

std::vector<CommandNumber> record_kernel_creation(Kernel& kernel, const std::string& name) {
  const auto* program = static_cast<const Program*>(kernel.owner.get());
  std::vector<CommandNumber> commands;
  for (const ProgramVariant& variant : program != nullptr ? program->variants.built() : std::vector<ProgramVariant>()) {
    const Id id = commands.empty() ? kernel.id : kernel.twins.emplace_back(KernelTwin{new_id(), variant.devices}).id;
    commands.push_back(emit(CreateKernel{id, variant.id, name}));
  }
  if (commands.empty()) commands.push_back(emit(CreateKernel{kernel.id, id_of(kernel.owner), name}));
  return commands;
}

void clone_twins(const Kernel& source, Kernel& clone) {
  for (const KernelTwin& twin : source.twins)
    emit(CloneKernel{clone.twins.emplace_back(KernelTwin{new_id(), twin.devices}).id, twin.id});
}

void repeat_for_twins(const Kernel& kernel, Command command) {
  for (const KernelTwin& twin : kernel.twins) {
    if (auto* argument = std::get_if<SetArg>(&command)) argument->kernel = twin.id;
    if (auto* info = std::get_if<SetExecInfo>(&command)) info->kernel = twin.id;
    emit_command(command);
  }
}

Id kernel_id_in(const Kernel& kernel, cl_command_queue queue) {
  const auto known = kernel.twins.empty() ? nullptr : find<Queue>(queue);
  for (const KernelTwin& twin : kernel.twins) {
    if (known && has(twin.devices, known->device)) return twin.id;
  }
  return kernel.id;
}

}  // namespace clr::layer

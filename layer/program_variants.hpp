#pragma once

// A program has an executable for each device, and a replay has one device. So a program that is built separately for
// some of its devices becomes several programs in the trace, its variants. Each of its kernels then has a twin in every
// further variant, which gets the same arguments and takes the launches on that variant's devices.

#include <memory>
#include <mutex>

#include "layer/recipe.hpp"
#include "trace/opencl.hpp"

namespace clr::layer {

using DeviceList = std::vector<cl_device_id>;

/// What a program was made from.
struct ProgramOrigin {
  CreateProgram creation;  ///< As recorded.
  Recipe recipe;           ///< Of a source or IL, its creation. Of a binary, how that was built.
};

struct ProgramVariant {
  Id id = 0;
  DeviceList devices;                           ///< No device is in two variants.
  std::shared_ptr<const ProgramOrigin> origin;  ///< Null if it was linked.
  bool is_built = false;
  std::shared_ptr<const Recipe> recipe;  ///< Null if there is none.
};

struct KernelTwin {
  Id id = 0;
  DeviceList devices;
};

class ProgramVariants {
 public:
  /// The first has the program's own id.
  void start(std::vector<ProgramVariant> variants);
  std::vector<ProgramVariant> all() const;
  /// The first one, if none has the device.
  ProgramVariant on(cl_device_id device) const;
  /// Those in which a kernel can be made. If there are none, the program's own id stands for them.
  std::vector<ProgramVariant> built() const;

  void set_constant(SetSpecConstant constant);
  /// Gives the devices variants that no other device uses, and returns a copy of `build` for each. Without devices, it
  /// is for all of the program's. `headers` makes the embedded headers; if it is null, the build gets no recipe.
  std::vector<Command> begin_build(const DeviceList& devices, const Build& build, const Recipe* headers);
  void fail_build(Id variant);
  /// After a call that was refused, the devices go back to the variants that they had in `before`.
  void undo_build(const std::vector<ProgramVariant>& before);

 private:
  ProgramVariant& variant_for_only(const DeviceList& devices, const std::shared_ptr<const ProgramOrigin>& origin);
  std::shared_ptr<const Recipe> recipe_of(const ProgramOrigin& origin, Build build, const Recipe& headers) const;

  mutable std::mutex mutex_;
  std::vector<ProgramVariant> variants_;
  std::vector<SetSpecConstant> constants_;
};

struct Kernel;

/// Records the creation of a kernel and of its twins. Returns their commands.
std::vector<CommandNumber> record_kernel_creation(Kernel& kernel, const std::string& name);
void clone_twins(const Kernel& source, Kernel& clone);
/// Repeats a SetArg or a SetExecInfo for each twin.
void repeat_for_twins(const Kernel& kernel, Command command);
/// The id under which the kernel runs in that queue.
Id kernel_id_in(const Kernel& kernel, cl_command_queue queue);

}  // namespace clr::layer

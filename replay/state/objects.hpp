#pragma once

// What is known of a trace's objects at some point in it.

#include <map>
#include <memory>
#include <optional>

#include "trace/image.hpp"
#include "trace/records.hpp"

namespace clr {

struct MemoryInfo {
  Id id = 0;
  Id root = 0;          ///< The object that owns the bytes: itself, unless it is a view of another.
  uint64_t offset = 0;  ///< In the root.
  uint64_t size = 0;
  uint64_t flags = 0;
  std::optional<CreateImage> image;
  std::optional<AllocationKind> allocation;
  bool is_pipe = false;
  Command creation;
  std::shared_ptr<const MemoryInfo> parent;

  const CreateImage* as_image() const { return image ? &*image : nullptr; }
  /// The transfer that covers all of it.
  Shape whole() const { return image ? Shape{image->extent} : Shape::linear(size); }
  /// Where a transfer lies in the root.
  Footprint in_root(const Place& place, const Shape& shape, uint32_t pixel_size = 1) const;
  /// "buffer 7".
  std::string label() const;
};
using MemoryRef = std::shared_ptr<const MemoryInfo>;

const MemoryRef& root_of(const MemoryRef& memory);

/// How a program was made. A new build makes a new one, so kernels keep the one that they came from.
struct ProgramInfo {
  CreateProgram creation;
  std::optional<Build> build;
  std::map<std::string, Blob> headers;
  /// What it was linked from, or what its binary was taken from.
  std::vector<std::shared_ptr<const ProgramInfo>> inputs;
  std::optional<Link> link;
  std::vector<SetSpecConstant> constants;
  CommandNumber built_at = 0;
  uint64_t parts = 1;  ///< Itself, and each of `inputs` with its own parts.
};
using ProgramRef = std::shared_ptr<const ProgramInfo>;

/// The built source programs behind a program.
std::vector<ProgramRef> source_units(const ProgramRef& program);

struct KernelInfo {
  std::string name;
  ProgramRef program;
  std::vector<Parameter> parameters;  ///< Empty if no driver told.
};
using KernelRef = std::shared_ptr<const KernelInfo>;

struct KernelState {
  KernelRef info;
  std::map<uint32_t, SetArg> arguments;
  std::map<uint32_t, SetExecInfo> exec_info;
};

/// Memory that a command touches.
struct Access {
  MemoryRef memory;
  Footprint where;  ///< In the root.
  bool reads = false;
  bool writes = false;  ///< For a launch: may write.
  std::optional<uint32_t> argument;
  uint64_t pointer = 0;  ///< Where the argument points, in the root.
};

struct Effects {
  /// A copy has its source first.
  std::vector<Access> accesses;
  KernelRef kernel;
  uint64_t launch = 0;
  /// Why a replay has to leave the command out, although it took effect when recorded.
  std::string obstacle;
  /// No recorder writes such a command, whatever the application did. Only a rewrite may leave it out and go on.
  bool is_corrupt = false;
};

}  // namespace clr

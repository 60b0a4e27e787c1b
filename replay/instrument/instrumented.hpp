// A kernel's source with probes in it, and the tables that give meaning to what they report.
#pragma once

#include <span>

#include "replay/instrument/protocol.hpp"
#include "replay/source/syntax.hpp"
#include "trace/error.hpp"

namespace clr {

/// A token in one of the sources that a program is linked from.
struct Spot {
  size_t unit = 0;
  size_t token = 0;
};

/// The rewriter cannot follow something. The message is a phrase that names it.
class Unsupported : public Error {
 public:
  explicit Unsupported(const std::string& what, std::optional<Spot> where = {}) : Error(what), spot(where) {}
  std::optional<Spot> spot;
};

enum class SiteKind : uint8_t {
  access,
  barrier,
  branch,
  variable,
  division,
  conversion,
  bounded_function,
  // Only in a kernel that takes latitude.
  latitude,
  unfollowed,  ///< Devices may differ here, in a way that no run can try.
};

struct Site {
  SiteKind kind = SiteKind::access;
  Spot spot;
  size_t function = 0;
  AddressSpace space = AddressSpace::unknown;
  uint64_t size = 0;
  uint64_t alignment = 1;
  std::string name;       ///< The type that is converted to, or the built-in function.
  uint32_t object = 0;    ///< The variable that is declared.
  uint32_t latitude = 0;  ///< Its kinds.

  bool is_unspecified() const {
    using enum SiteKind;
    return kind == variable || kind == division || kind == conversion || kind == bounded_function;
  }
};

/// A variable, or what one of the kernel's parameters stands for.
struct Object {
  std::string name;
  TypeKind kind = TypeKind::other;  ///< Of the variable or the parameter.
  AddressSpace space = AddressSpace::private_memory;
  std::optional<uint32_t> argument;
  uint64_t size = 0;  ///< Of a variable.
  bool is_used = false;
  bool is_written = false;
  bool is_listed = false;  ///< A pointer that is loaded from memory may point into it.
  /// Every access is to whole pieces whose size has this logarithm.
  uint32_t shift = 4;
};

struct CallEdge {
  size_t caller = 0;
  Spot spot;
  uint32_t first_chain = 0;  ///< Of the chains of the callee, those through this call are numbered from here.
};

struct CheckedFunction {
  std::string name;
  std::vector<CallEdge> calls;  ///< Of it, by rising first_chain.
};

/// What a kernel does that its probes, or the host, must allow for.
struct Traits {
  bool atomics = false;
  bool signals = false;  ///< Releases, acquires or fences.
  bool gathers = false;  ///< It has a barrier, or a function that all of a group must call.
  bool global_barriers = false;
  bool sub_group_barriers = false;
  bool copies = false;
  bool images = false;
  bool votes = false;
  bool lookups = false;
  bool observes_groups = false;
  bool takes_latitude = false;
};

struct Instrumented {
  std::vector<std::string> sources;  ///< One for each unit. Each needs a prologue.
  std::vector<Site> sites;
  /// The last stands for all the allocations that the kernel reaches through pointers in its data.
  std::vector<Object> objects;
  std::vector<CheckedFunction> functions;
  Traits traits;
  /// The objects whose sizes the kernel takes, after its own arguments and those of every checked kernel.
  std::vector<uint32_t> described;
  uint32_t own_arguments = 0;
  std::map<AddressSpace, uint64_t> largest_access;

  /// The calls that lead to a site, the innermost first, each with its callee.
  std::vector<std::pair<std::string, Spot>> calls_to(const Site& site, uint32_t chain) const;
};

struct InstrumentOptions {
  /// A private variable whose every use gets a probe, although its indices show it to be in bounds.
  std::optional<uint32_t> followed_object;
  /// Each result that OpenCL does not fix gets a probe which can move it.
  bool takes_latitude = false;
};

/// Rewrites the kernel and the functions that it calls, and drops all others. The trees must have their types. Throws
/// Unsupported.
Instrumented instrument(std::span<const Syntax* const> units, const std::string& kernel,
                        const InstrumentOptions& options = {});

}  // namespace clr

#pragma once

#include <set>

#include "replay/rewrite/rewrite.hpp"
#include "replay/text/remarks.hpp"
#include "trace/trace_file.hpp"

namespace clr {

/// The builds and links that a kernel's programs come from, by their commands in the trace.
struct KernelBuilds {
  std::string kernel;
  std::set<CommandNumber> commands;

  /// Throws Error if the trace makes no such kernel.
  static KernelBuilds of(const TraceFile& trace, const std::string& kernel);
};

struct FlagChange {
  std::string add;
  std::string drop;
  /// It fits only steps that have their recorded numbers.
  std::optional<KernelBuilds> only;

  bool empty() const { return add.empty() && drop.empty(); }
  /// "with -a and without -b"; empty if nothing changes.
  std::string text() const;
};

/// Changes the options of every build. An added -D replaces a recorded one of the same name. A dropped option without a
/// value ("-DN", "-cl-std") matches any value. `dropped` collects the entries of `change.drop` that matched.
Edit change_flags(const FlagChange& change, std::set<std::string>& dropped);

/// A remark for each entry of `change.drop` that is not among `dropped`.
std::vector<std::string> idle_drops(const FlagChange& change, const std::set<std::string>& dropped);

/// Before a source, it keeps the compiler from fusing a multiplication and an addition.
inline constexpr std::string_view no_contraction_prelude =
    "#pragma OPENCL FP_CONTRACT OFF\n#undef mad\n#define mad(a, b, c) ((a) * (b) + (c))\n";

/// Makes the trace fit a device in ways that change no result, and says what it did.
Edit adapt_to_device(const std::vector<Device>& recorded, const Device& target, Remarks& remarks);

}  // namespace clr

#pragma once

#include "replay/compare/readback.hpp"
#include "replay/rewrite/flags.hpp"

namespace clr {

/// In order of importance.
enum class Cause : uint8_t {
  barrier_divergence,
  race,
  out_of_bounds,
  uninitialized,
  host_sync,
  compiler,
  runtime,
  fast_math,
  undetermined,
  order,
  rounding
};

std::string_view cause_name(Cause cause);
/// Results differ for a reason that OpenCL permits.
inline bool is_harmless(Cause cause) { return cause >= Cause::order; }

struct SourceLine {
  std::optional<std::string> file;  ///< Nothing for the program's own text.
  uint32_t line = 0;
  uint32_t column = 0;
  std::string text;
  std::string label;  ///< What happens there.
};

/// Where two sets of results differ.
struct Difference {
  MemoryRef memory;
  ValueComparison values;

  /// "argument 0 (out), buffer 5".
  std::string place() const;
};

struct Finding {
  Cause cause = Cause::undetermined;
  std::string verdict;  ///< One sentence.
  uint64_t launch = 0;  ///< Zero if no launch is to blame.
  CommandNumber command = 0;
  KernelRef kernel;
  std::vector<SourceLine> lines;
  std::vector<std::string> evidence;
  std::string advice;
  std::optional<Difference> difference;
  std::string wrong_side;  ///< For a driver's fault: the device.
  bool stops_replay = false;
};

struct Diagnosis {
  std::vector<Finding> findings;  ///< The most important first.
  std::string suspect;
  std::string reference;
  std::optional<Device> suspect_device;
  std::optional<Device> reference_device;
  bool suspect_is_here = true;  ///< If not, the recording is the suspect.
  uint64_t launches = 0;
  uint64_t launches_compared = 0;
  uint64_t kernels = 0;
  uint64_t kernels_checked = 0;  ///< In full, by the simulator.
  bool complete = true;          ///< False if the time budget ran out.
  Remarks warnings;

  int exit_status() const;
};

}  // namespace clr

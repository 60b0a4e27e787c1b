#pragma once

// Names each launch and read-back by what it is computed from. Such a name holds no object's id and no position in the
// trace, so it is the same in another run whose threads took other turns, or which made other calls on the side.

#include <set>

#include "replay/state/tracker.hpp"
#include "trace/step_reader.hpp"

namespace clr {

uint64_t mixed(std::initializer_list<uint64_t> parts);
uint64_t digest_of(std::string_view text);
uint64_t digest_of(const Blob& blob);

/// Digests of all that led up to something.
struct Lineage {
  uint64_t calls = 0;  ///< Kernels, global sizes, and which bytes each was given. Zero for what no kernel has written.
  uint64_t data = 0;   ///< What the host supplied.
  uint64_t code = 0;   ///< Source and build options.
  bool operator==(const Lineage&) const = default;
};

/// An upload or a fill.
struct SuppliedData {
  CommandNumber command = 0;
  Blob bytes;
  bool repeats = false;
  bool is_echo = false;  ///< An unmap that gave back just what the map showed.
  /// Digests of parts of it, by their place in what took them and their base.
  mutable std::map<std::array<uint64_t, 3>, uint64_t> digests;
};

/// Bytes with one history.
struct Strand {
  Lineage lineage;
  uint64_t launch = 0;  ///< The last that may have written them, counted from 1 also in a window.
  std::shared_ptr<const SuppliedData> host;
  uint64_t base = 0;       ///< Taken from a byte's place, it gives its place in what the launch wrote.
  uint64_t host_base = 0;  ///< Likewise for the host's data.
  bool operator==(const Strand&) const = default;
};

/// Part of what a command reads. The strand's bases count in the same terms as the range.
struct StrandPiece {
  Range packed;
  Strand strand;
};

/// The host's bytes in part of a piece.
Bytes host_bytes(const Strand& strand, Range packed, const ChunkSource& chunks);
inline constexpr uint64_t host_window = 256U << 10;

/// By the kernel's name and the argument's number.
using NamedArguments = std::set<std::pair<std::string, uint32_t>>;

struct FlowRules {
  /// Both traces must go by the same, though only one driver may tell.
  NamedArguments read_only;
  /// If given, uploaded memory whose root is not among these is taken for an input, however kernels declare it.
  std::optional<std::set<Id>> observed_roots;
  /// Reads the host's data, so that the same bytes have the same digest however they were uploaded.
  bool by_content = false;
  std::function<uint64_t(const ProgramRef&)> code_of;
};

/// Reads a trace from one launch or read-back to the next.
class Flow {
 public:
  Flow(const TraceFile& trace, const FlowRules& rules) : trace_(trace), reader_(trace), rules_(rules) {}

  bool next();
  const Step& step() const { return step_; }
  const Effects& effects() const { return *effects_; }
  const Lineage& lineage() const { return lineage_; }
  /// A digest of the arguments and host data that it takes directly.
  uint64_t own_inputs() const { return own_inputs_; }
  /// The launches whose results it takes directly.
  const std::vector<uint64_t>& producers() const { return producers_; }
  /// What it finds in some memory.
  std::vector<StrandPiece> pieces(const Access& access) const;
  /// The bytes of a launch's arguments that are no memory, with samplers as their settings.
  std::map<uint32_t, Bytes> plain_arguments() const;
  /// The sizes of a launch's local-memory arguments.
  std::vector<uint64_t> local_arguments() const;

 private:
  using Strands = std::map<uint64_t, Strand>;

  void put(const Access& access, const StrandPiece& piece);
  uint64_t host_digest(const StrandPiece& piece) const;
  void take(const Access& access);
  void enter_launch(const Launch& launch);
  void follow_transfer();
  const KernelState& kernel() const;

  const TraceFile& trace_;
  StepReader reader_;
  const FlowRules& rules_;
  Tracker tracker_;
  Step step_;
  const Effects* effects_ = nullptr;
  std::unordered_map<Id, Strands> roots_;
  std::map<Id, uint64_t> shown_by_map_;
  Lineage lineage_;
  uint64_t own_inputs_ = 0;
  std::vector<uint64_t> producers_;
  std::vector<Access> outputs_;
};

}  // namespace clr

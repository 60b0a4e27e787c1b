#pragma once

#include "replay/instrument/watched.hpp"
#include "replay/trials/preprocessed_program.hpp"

namespace clr {

/// A kernel with watches in it: its builds, and what its sites are in the user's own files.
class WatchedKernel {
 public:
  /// Throws Error if the kernel has no source, or cannot be read or rewritten. Values of type double are logged only if
  /// `has_doubles`.
  WatchedKernel(KernelRef kernel, const BenchContext& benches, const Configuration& compiler, bool has_doubles);

  const Watched& code(const WatchOptions& options = {});
  const WatchSite& site(uint32_t number) const { return all_->sites[number]; }
  /// The same each time, so that a bench builds it once.
  const KernelRef& version(const WatchOptions& options, const WatchVariant& variant);
  /// Whether the two log the same kinds of step under the same numbers.
  bool lines_up_with(const WatchedKernel& other) const;

  const Syntax& syntax(size_t unit) const { return program_.units()[unit].syntax; }
  const Node& node(const NodeSpot& spot) const { return syntax(spot.unit).nodes[spot.node]; }
  const SourcePlace& place_of(const NodeSpot& spot);
  const SourcePlace& start_of(const NodeSpot& spot) { return place_of_token(spot.unit, node(spot).begin); }
  uint32_t last_line_of(const NodeSpot& spot) { return place_of_token(spot.unit, node(spot).end - 1).line; }
  /// With its macros expanded, on one line, and cut if it is long.
  std::string text_of(const NodeSpot& spot) const;
  std::string text_of(const WatchSite& site) const;
  /// The variable or parameter that an lvalue is part of, or is reached from. Null if there is none.
  const Node* variable_behind(const NodeSpot& lvalue) const;

 private:
  const SourcePlace& place_of_token(size_t unit, size_t token);

  KernelRef kernel_;
  PreprocessedProgram program_;
  bool has_doubles_;
  std::map<WatchOptions, Watched> codes_;
  const Watched* all_;
  std::map<std::pair<WatchOptions, WatchVariant>, KernelRef> versions_;
  std::map<std::pair<size_t, size_t>, SourcePlace> places_;
};

}  // namespace clr

#pragma once

#include "replay/trials/rig.hpp"

namespace clr {

/// A kernel that takes the latitude which OpenCL gives a device, to show what that does to its results.
class LooseKernel {
 public:
  /// Which results move, and how. The seed is below clr_latitude_seeds.
  struct Moves {
    uint32_t kinds = 0;
    uint32_t seed = 0;
    uint64_t sites = UINT32_MAX;  ///< Only those below this.
  };

  /// Throws Error if the kernel cannot be read or rewritten.
  LooseKernel(const KernelRef& kernel, const BenchContext& benches, const Configuration& device);

  /// Those that have any of the kinds.
  std::vector<uint32_t> sites_with(uint32_t kinds) const;
  /// The first place where devices may differ in a way that no run can try; its detail says how.
  std::optional<Fault> unfollowed();
  Fault fault_at(uint32_t site, FaultKind kind);
  Results run(Rig& rig, const Work& launch, const State& before, const Moves& moves);

 private:
  std::shared_ptr<const PreprocessedProgram> program_;
  CheckedKernel kernel_;
};

}  // namespace clr

#pragma once

#include "replay/checks/examiner.hpp"

namespace clr {

/// Has kernels check themselves on a device. That device's compiler also compiles the probes, so a fault counts only
/// once another implementation, or failing that an unoptimised build, has shown it too.
class DeviceChecker {
 public:
  /// `witnesses` are the other implementations, the best first.
  DeviceChecker(const BenchContext& benches, Configuration device, std::vector<Configuration> witnesses,
                ProbeOptions options);

  Examination examine(const Work& launch, const State& before, Baseline baseline);
  /// For launches that are sent together. If the first returns nothing, nothing is queued. If the second does, the
  /// launch has to be examined alone.
  std::optional<Examiner::Routine> add_routine(const Work& launch);
  std::optional<Examination> settle(const Examiner::Routine& routine, const std::vector<Sighting>& sightings);
  /// Queues any work on the rig, so that it does no harm even if its kernel is known to overrun.
  void add_for_effect(const Work& work);
  /// Likewise for a kernel with another fault, whose plain launch has crashed or hung.
  void shun_plain_launches(const KernelRef& kernel) { examiner_.shun_plain_launches(entry_of(kernel).checked.value()); }
  std::optional<Fault> find_fresh_load(const Work& launch, const State& before, const std::set<uint32_t>& arguments,
                                       uint8_t fill);
  /// Why no launch of the kernel can be checked, if that is so.
  const std::optional<Omission>& obstacle(const KernelRef& kernel) { return entry_of(kernel).obstacle; }

  const Configuration& device() const { return device_; }
  Rig& rig() { return examiner_.rig(); }
  void release(std::span<const Work> works);

 private:
  struct KernelEntry {
    std::optional<CheckedKernel> checked;
    std::optional<Omission> obstacle;
    /// For each fault that has been seen: who has confirmed it, which is empty if none has.
    std::map<std::tuple<FaultKind, std::optional<std::string>, uint32_t>, std::string> confirmations;
  };
  struct ProgramEntry {
    std::shared_ptr<const PreprocessedProgram> preprocessed;
    std::string problem;
  };
  enum class Testimony : uint8_t { confirms, denies, cannot_run };

  KernelEntry& entry_of(const KernelRef& kernel);
  Testimony ask(size_t witness, const Subject& subject, const State& before, const Fault& fault);
  std::string confirm(const Subject& subject, const State& before, const Fault& fault);
  /// Returns false if a fault has not been put to the witnesses, and `before` is null.
  bool keep_confirmed(Subject subject, const State* before, Examination& examination);

  const BenchContext& benches_;
  Configuration device_;
  std::vector<Configuration> witnesses_;  ///< The last is the device itself, unoptimised.
  ProbeOptions options_;
  Examiner examiner_;
  std::map<size_t, Examiner> witness_examiners_;
  uint64_t witness_bytes_ = 0;
  std::map<ProgramRef, ProgramEntry> programs_;
  std::map<KernelKey, KernelEntry> kernels_;
};

}  // namespace clr

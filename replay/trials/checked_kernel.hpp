#pragma once

#include "replay/instrument/variant.hpp"
#include "replay/trials/preprocessed_program.hpp"

namespace clr {

/// A kernel with probes in it: its variants, and where its sites are in the user's own files.
class CheckedKernel {
 public:
  /// Tells the lines of the preprocessed sources apart, and is cheaper to get than a place.
  using Line = std::pair<size_t, size_t>;

  /// Throws Unsupported.
  CheckedKernel(std::shared_ptr<const PreprocessedProgram> program, KernelRef kernel,
                const InstrumentOptions& options = {});

  const Instrumented& code() const { return code_; }
  /// The same each time, so that a bench builds it once.
  const KernelRef& version(const Variant& variant);
  /// The same kernel with a probe at every use of a private variable. Its objects keep their numbers.
  CheckedKernel& following(uint32_t object);

  const SourcePlace& place_of(const Spot& spot);
  Line line_of(uint32_t site) const;
  /// All on its line.
  std::vector<uint32_t> sites_beside(uint32_t site) const;
  /// With no work-item.
  Incident incident_at(uint32_t site, uint32_t chain);

 private:
  std::shared_ptr<const PreprocessedProgram> program_;
  KernelRef kernel_;
  Instrumented code_;
  std::map<Variant, KernelRef> versions_;
  std::map<uint32_t, std::unique_ptr<CheckedKernel>> following_;
  std::map<std::pair<size_t, size_t>, SourcePlace> places_;
};

}  // namespace clr

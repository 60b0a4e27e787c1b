#pragma once

#include "replay/source/kernel_types.hpp"

namespace clr {

/// The names and types of kernels' parameters: the driver's description where the recording has one, completed from the
/// source. Many drivers describe nothing unless the application asks them to.
class Signatures {
 public:
  explicit Signatures(const ChunkSource& chunks) : types_(chunks) {}

  /// Empty if nothing is known. It lives as long as this object.
  const std::vector<DeclaredParameter>& of(const KernelInfo& kernel);
  /// With every member empty if it is not known.
  const DeclaredParameter& parameter(const KernelInfo& kernel, uint32_t index);
  /// Null if it is not known.
  const ValueType* pointee(const KernelRef& kernel, uint32_t index) { return types_.pointee(kernel, index); }

 private:
  KernelTypes types_;
  std::map<std::pair<ProgramRef, std::string>, std::vector<DeclaredParameter>> known_;
};

/// Whether the argument passes plain bytes. The recorder may have taken eight of them for a handle.
bool passes_value(const SetArg& argument, const DeclaredParameter& parameter);
/// Whether the text is the parameter's name, KERNEL.NAME or KERNEL.INDEX.
bool names_parameter(std::string_view text, const std::string& kernel, uint32_t index, const std::string& name);

/// One element: "1.5", "(1, 2)" or "{mass=1, at.x=2}". Only the first `most_components` scalars are shown.
std::string element_text(const ValueType& type, const uint8_t* bytes, size_t most_components = 16);
/// Two digits for each byte, in memory order.
std::string hex_digits(ByteSpan bytes);

}  // namespace clr

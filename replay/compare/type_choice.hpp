#pragma once

#include "replay/compare/tolerance.hpp"
#include "replay/source/kernel_types.hpp"
#include "replay/state/contents.hpp"

namespace clr {

/// The user's --type [WHAT=]TYPE.
struct TypeOverride {
  std::string subject;  ///< Empty, a buffer's number, an argument's name, or KERNEL.ARGUMENT by name or number.
  ValueType type;

  /// Throws Error.
  static TypeOverride parse(const std::string& text);
};

/// Empty if it is not known.
std::string argument_name(const Typing& typing);

/// Whether the WHAT of an option is empty, or names that memory.
bool names_memory(const std::string& subject, const MemoryInfo& memory, const Typing& typing);

/// Decides what type some bytes are compared as.
class TypeChoice {
 public:
  TypeChoice(const ChunkSource& chunks, std::vector<TypeOverride> overrides)
      : kernel_types_(chunks), overrides_(std::move(overrides)), used_(overrides_.size()) {}

  /// The result lives as long as this object.
  const ValueType& type_of(const MemoryInfo& memory, const Typing& typing);
  /// Null if it is not known.
  const ValueType* pointee(const KernelRef& kernel, uint32_t index) { return kernel_types_.pointee(kernel, index); }
  /// Types that could not be worked out, and overrides that named nothing.
  std::vector<std::string> warnings() const;
  /// The bounds that fit none of the types that type_of() has given.
  std::vector<std::string> idle_bounds(const Tolerance& tolerance) const;
  /// Notes which overrides name this memory, without working its type out.
  const ValueType* overridden(const MemoryInfo& memory, const Typing& typing);

 private:
  const ValueType& find_type(const MemoryInfo& memory, const Typing& typing);

  std::set<const ValueType*> given_;
  KernelTypes kernel_types_;
  std::vector<TypeOverride> overrides_;
  std::vector<bool> used_;
  ValueType bytes_ = ValueType::bytes();
  std::map<std::pair<uint32_t, uint32_t>, ValueType> pixels_;
  std::map<std::string, std::string> unknown_;
};

}  // namespace clr

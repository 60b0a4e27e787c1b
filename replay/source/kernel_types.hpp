#pragma once

#include "replay/source/value_type.hpp"
#include "replay/state/objects.hpp"

namespace clr {

class ParsedSource;

struct DeclaredParameter {
  std::string name;
  std::string type;  ///< As it is spelt, without qualifiers.
  bool is_local = false;
  std::optional<ValueType> value;  ///< If it is passed by value.
  bool is_read_only = false;       ///< Only the source's own word for it.
  bool is_constant = false;        ///< It points into that address space.
  bool is_restrict = false;
};

/// What kernels' pointer parameters point to. The driver's description serves for built-in types, and libclang for
/// typedefs and structs; each source is parsed once, and only when a type in it is asked for.
class KernelTypes {
 public:
  explicit KernelTypes(const ChunkSource& chunks) : chunks_(chunks) {}

  /// Null if it cannot be worked out. The result lives as long as this object.
  const ValueType* pointee(const KernelRef& kernel, uint32_t argument);
  /// The kernel's parameters as its source has them. Empty without the source or libclang.
  std::vector<DeclaredParameter> declared(const KernelInfo& kernel);

 private:
  const ParsedSource& parsed(const ProgramRef& unit);
  std::optional<ValueType> from_source(const KernelInfo& kernel, uint32_t argument);

  const ChunkSource& chunks_;
  std::map<std::tuple<ProgramRef, std::string, uint32_t>, std::optional<ValueType>> types_;
  /// Only the last, since parsed sources are large.
  ProgramRef parsed_program_;
  std::shared_ptr<const ParsedSource> parsed_;
};

}  // namespace clr

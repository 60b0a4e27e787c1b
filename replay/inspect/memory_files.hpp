#pragma once

#include "replay/inspect/extract.hpp"
#include "replay/source/signatures.hpp"

namespace clr {

/// Follows a trace, to write its buffers and images with the types, names and shapes that its kernels give them.
class MemoryFiles {
 public:
  MemoryFiles(const Extraction& job, const ChunkSource& chunks, const MemoryChoice& choice);

  void follow(const Step& step, const Effects& effects);
  /// The part of follow() by which a launch gives its buffers their shape, for what is written before it.
  void take_shape(const Step& step, const Effects& effects);
  /// What the bytes have been used as so far. Not known() if parts of them were used as different types.
  Typing typing_of(const Access& access);
  bool is_chosen(const MemoryInfo& memory, const Typing& typing);
  /// `where` is the place of the accessed bytes in the blob. The names start with `stem`.
  void write(const std::string& stem, const Access& access, Typing typing, const Blob& blob, const Footprint& where);
  /// Throws Error for a chosen object that was never met, with `place` saying where it was looked for.
  void conclude(std::string_view place);

 private:
  Typing with_names(Typing typing);
  ValueType element_type(const Access& access, const Typing& typing, std::string& remark);
  std::vector<uint64_t> shape_of(const Access& access, const ValueType& type) const;

  const Extraction& job_;
  const ChunkSource& chunks_;
  const MemoryChoice& choice_;
  Signatures signatures_;
  TypeChoice overrides_;
  Contents contents_;
  std::unordered_map<Id, Launch> last_launches_;  ///< Of more than one dimension, by the root that they took.
  std::set<std::string> matched_;
  std::set<std::string> offered_;
};

}  // namespace clr

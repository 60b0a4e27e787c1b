#pragma once

// libclang, loaded when it is first needed. clreplay works without it, with less knowledge of types.

#include <clang-c/Index.h>

#include <functional>
#include <set>

#include "replay/state/objects.hpp"

namespace clr {

class ScratchFolder;

// clang-format off
#define CLR_LIBCLANG_FUNCTIONS(each) \
  each(createIndex) each(disposeIndex) each(parseTranslationUnit2) each(disposeTranslationUnit) \
  each(getTranslationUnitCursor) each(visitChildren) each(getCursorSpelling) each(getCString) each(disposeString) \
  each(getCursorType) each(getCanonicalType) each(getPointeeType) each(getTypeDeclaration) each(getTypeSpelling) \
  each(getElementType) each(getNumElements) each(Type_getSizeOf) each(Type_visitFields) \
  each(Cursor_getOffsetOfField) each(Cursor_getArgument) each(Cursor_getNumArguments) each(isCursorDefinition) \
  each(isInvalidDeclaration) each(isRestrictQualifiedType) each(getNumDiagnostics) each(getDiagnostic) each(disposeDiagnostic) \
  each(getDiagnosticSeverity) each(getDiagnosticSpelling) each(Type_getValueType) each(getCursorExtent) \
  each(getRangeStart) each(getRangeEnd) each(getCursorLocation) each(getCursorDefinition) each(getFileLocation) \
  each(getCursorReferenced) each(getFile) each(File_isEqual) each(getDiagnosticOption) \
  each(hashCursor) each(Cursor_Evaluate) each(EvalResult_getKind) each(EvalResult_getAsLongLong) \
  each(EvalResult_dispose) each(getAddressSpace) each(isExpression) each(Type_getAlignOf) \
  each(isConstQualifiedType) each(getDiagnosticLocation)
// clang-format on

struct Libclang {
#define CLR_MEMBER(name) decltype(&clang_##name) name = nullptr;
  CLR_LIBCLANG_FUNCTIONS(CLR_MEMBER)
#undef CLR_MEMBER
  std::string file;
  std::string resource_folder;

  std::string text(CXString string) const;
};

/// Null if it is not installed. CLREPLAY_LIBCLANG names the library to use; set to "none", it turns it off.
const Libclang* libclang();

/// Each new source is first parsed in a process of its own, and counts as unparsable if that crashes or runs out of
/// time or memory. This ends that precaution, for a caller whose further sources are its own edits of those that have
/// passed.
void trust_further_sources();

/// One built source program, parsed with its recorded options, headers and files, and no others.
class ParsedSource {
 public:
  /// `device` decides which extensions the source sees; with null, it sees them all.
  ParsedSource(const ProgramInfo& program, const ChunkSource& chunks, const Device* device);
  /// A source that needs no other file, with the warnings on that point to undefined behaviour.
  ParsedSource(const std::string& text, const std::string& build_options, uint64_t address_bits);
  ParsedSource(const ParsedSource&) = delete;
  ParsedSource& operator=(const ParsedSource&) = delete;
  ~ParsedSource();

  /// Nothing if it is not there, or the source could not be parsed.
  std::optional<CXCursor> function(const std::string& name) const;
  std::vector<std::string> errors() const { return errors_; }
  /// For each error, as offset_of() gives it.
  const std::vector<std::optional<size_t>>& error_offsets() const { return error_offsets_; }
  /// The errors, and the options that name the warnings.
  std::set<std::string> diagnostics() const;
  bool is_parsed() const { return unit_ != nullptr; }
  CXCursor root() const { return libclang()->getTranslationUnitCursor(unit_); }
  /// Nothing for a place in another file. Within a macro's expansion, it is where the source uses the macro.
  std::optional<size_t> offset_of(CXSourceLocation location) const;

 private:
  /// `identity` tells the source from any other.
  void parse(const std::string& path, const std::vector<std::string>& arguments, const ScratchFolder& scratch,
             const std::vector<std::string>& identity);

  CXFile file_ = nullptr;
  CXIndex index_ = nullptr;
  CXTranslationUnit unit_ = nullptr;
  std::vector<std::string> errors_;
  std::vector<std::optional<size_t>> error_offsets_;
  std::set<std::string> diagnostics_;
};

/// With the macros of the device that it was built for. Compilers accept more than their devices announce, so if that
/// does not suffice, or the device is not known, it is parsed with every extension.
std::shared_ptr<const ParsedSource> parse_as_compiled(const ProgramInfo& program, const ChunkSource& chunks,
                                                      const std::function<bool(const ParsedSource&)>& suffices);

}  // namespace clr

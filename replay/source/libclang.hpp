#pragma once

// libclang, loaded when it is first needed. clreplay works without it, with less knowledge of types.

#include <clang-c/Index.h>

#include <functional>

#include "replay/state/objects.hpp"

namespace clr {

#define CLR_LIBCLANG_FUNCTIONS(each)                                                                                  \
  each(createIndex) each(disposeIndex) each(parseTranslationUnit2) each(disposeTranslationUnit)                       \
      each(getTranslationUnitCursor) each(visitChildren) each(getCursorSpelling) each(getCString) each(disposeString) \
          each(getCursorType) each(getCanonicalType) each(getPointeeType) each(getTypeDeclaration)                    \
              each(getTypeSpelling) each(getElementType) each(getNumElements) each(Type_getSizeOf)                    \
                  each(Type_visitFields) each(Cursor_getOffsetOfField) each(Cursor_getArgument)                       \
                      each(Cursor_getNumArguments) each(isCursorDefinition) each(isInvalidDeclaration)                \
                          each(getNumDiagnostics) each(getDiagnostic) each(disposeDiagnostic)                         \
                              each(getDiagnosticSeverity) each(getDiagnosticSpelling) each(Type_getValueType)

struct Libclang {
#define CLR_MEMBER(name) decltype(&clang_##name) name = nullptr;
  CLR_LIBCLANG_FUNCTIONS(CLR_MEMBER)
#undef CLR_MEMBER
  std::string resource_folder;

  std::string text(CXString string) const;
};

/// Null if it is not installed. CLREPLAY_LIBCLANG names the library to use; set to "none", it turns it off.
const Libclang* libclang();

/// One built source program, parsed with its recorded options, headers and files.
class ParsedSource {
 public:
  /// `device` decides which extensions the source sees; with null, it sees them all.
  ParsedSource(const ProgramInfo& program, const ChunkSource& chunks, const Device* device);
  ParsedSource(const ParsedSource&) = delete;
  ParsedSource& operator=(const ParsedSource&) = delete;
  ~ParsedSource();

  /// Nothing if it is not there, or the source could not be parsed.
  std::optional<CXCursor> function(const std::string& name) const;
  std::vector<std::string> errors() const;

 private:
  CXIndex index_ = nullptr;
  CXTranslationUnit unit_ = nullptr;
};

}  // namespace clr
